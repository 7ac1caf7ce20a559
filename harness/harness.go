package harness

import (
	"reflect"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/explore"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/inspect"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
)

type handle = link.Handle

// Harness runs one pipeline for one test. One goroutine drives it; any may read
// its sinks.
type Harness struct {
	handle
	rt *driver.Driver
}

// New returns a harness that reports to t. When the test ends it stops the
// pipeline as Cancel does, logs records dropped as late and, if the test has
// failed, what Explain says. A pipeline that got no step fails the test.
func New(t Reporter, opts ...Option) *Harness {
	t.Helper()
	s, err := configure(settings{Config: flow.Config{Parallelism: 1, ClockStart: millis.Origin}}, opts)
	if err != nil {
		t.Fatalf("harness: New: %v", err)
	}
	var final bool
	s.Explorer, final = explore.Of(t)
	if s.transcribe {
		s.Trace = &trace.Run{Transcribed: true}
	}
	drawn := s.planPicture(t, final)
	rt := driver.New(t, s.Config)
	for _, t := range s.shared {
		rt.Copier.Share(t)
	}
	if drawn {
		drawLast(t, rt, s.picture)
	}
	t.Cleanup(func() {
		err := rt.End()
		if why := (inspect.Pipeline{Driver: rt}).Unreported(err != nil || t.Failed()); why != "" {
			t.Helper()
			t.Logf("%s", why)
		}
		if err != nil {
			t.Helper()
			if step.Panicking() { // to stop the goroutine would hide the panic
				t.Errorf("%v", err)
			} else {
				t.Fatalf("%v", err) // rapid would put an Errorf in a cleanup down to its next case
			}
		}
	})
	return &Harness{link.To(inspect.Pipeline{Driver: rt}), rt}
}

// Advance moves the clock forward by d. It stops at each processing-time timer
// and each timer of Clock on the way, so each sees its own time. Timers due
// together fire in the order set. Advance(0) fires those that are overdue.
// It never moves event time, which takes a watermark.
func (h *Harness) Advance(d time.Duration) {
	if err := h.rt.Advance(d); err != nil {
		h.rt.T.Helper()
		h.rt.Report(err)
	}
}

// AdvanceTo is Advance until the clock shows t, which must not be in its past.
func (h *Harness) AdvanceTo(t time.Time) {
	if err := h.rt.AdvanceTo(t); err != nil {
		h.rt.T.Helper()
		h.rt.Report(err)
	}
}

// Clock returns the clock that Advance moves, for the code under test. It starts
// at clock.At(0). Its AfterFunc callbacks run within Advance, and may take steps
// on inputs. Inside a stage of package bubble it is the same as package time.
func (h *Harness) Clock() clock.Clock { return h.rt.UserClock() }

// Finish closes every input, so all event-time timers and windows fire, and then
// commits and closes the sinks. Processing-time timers are dropped, as in Flink.
// Only reads may follow.
func (h *Harness) Finish() {
	if err := h.rt.Finish(); err != nil {
		h.rt.T.Helper()
		h.rt.Report(err)
	}
}

// Cancel stops the pipeline as it stands: nothing fires, and writers are closed
// without a flush. Only reads may follow.
func (h *Harness) Cancel() {
	if err := h.rt.Cancel(); err != nil {
		h.rt.T.Helper()
		h.rt.Report(err)
	}
}

// Settle tells Explore that all steps so far take effect before any that follow,
// as when production guarantees that order. Elsewhere that is always so.
func (h *Harness) Settle() {
	if err := h.rt.Settle(); err != nil {
		h.rt.T.Helper()
		h.rt.Report(err)
	}
}

// Checkpoint deep-copies all state, windows and timers, and commits
// the output so far. From then on input steps are kept for Crash to replay.
// Keys, errors, functions and time zones are shared with the copy. State that
// holds a channel, an open file or a connection fails the test.
func (h *Harness) Checkpoint() {
	if err := h.rt.Checkpoint(); err != nil {
		h.rt.T.Helper()
		h.rt.Report(err)
	}
}

// Crash restarts the pipeline from the last Checkpoint, with new functions from
// FlatMapEach and new writers, and replays the input steps since. The clock does
// not go back, so timers that are now overdue fire first. Collect keeps the
// duplicates; CollectCommitted never shows them. The only option is Parallelism.
//
// As in Flink, watermarks and idleness start again from nothing: a quiet input holds
// the windows back, and a late record can open a closed window again.
func (h *Harness) Crash(opts ...Option) {
	h.rt.T.Helper()
	only := settings{Config: flow.Config{Parallelism: h.rt.Parallelism}}
	s, err := configure(only, opts)
	if only.Parallelism = s.Parallelism; err == nil && !reflect.DeepEqual(s, only) {
		h.rt.T.Fatalf("harness: Crash: a restart can change only Parallelism; pass the other options to New")
	} else if err != nil {
		h.rt.T.Fatalf("harness: Crash: %v", err)
	} else if err := h.rt.Crash(s.Parallelism); err != nil {
		h.rt.Report(err)
	}
}

// Try runs steps. If one of the pipeline's functions returns an error or panics,
// Try skips the remaining steps and returns that error, wrapped, instead of
// failing the test. Only reads, Crash and Cancel may then follow. A mistake in
// the test itself still fails it.
func (h *Harness) Try(steps func()) error {
	h.rt.Test().Helper()
	return h.rt.Try(steps)
}

// Explain says what is holding output back or has dropped it: windows and timers
// and what they wait for, late records, operators that gave nothing. It is "" if
// there is nothing to say. The wording is for people, and may change.
func (h *Harness) Explain() string {
	h.rt.Test().Helper()
	return inspect.Pipeline{Driver: h.rt}.Why()
}
