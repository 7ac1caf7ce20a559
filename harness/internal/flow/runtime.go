// Package flow is the runtime: a graph of nodes, the wires between their
// subtasks, and the steps that drive them. It knows no operator; each is a
// package beside it that implements Operator.
package flow

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/timeline"
)

// TB is harness.TB.
type TB interface {
	Helper()
	Name() string
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Config is how a runtime runs its pipeline.
type Config struct {
	Parallelism int
	Batch       bool
	ClockStart  int64
	Trace       *trace.Run // nil unless the run is recorded
	Explorer    Explorer   // nil in a plain run
}

type phase uint8

const (
	building phase = iota
	running
	failed
	finished
	cancelled
)

// Runtime runs one pipeline on the goroutine of whoever takes a step.
type Runtime struct {
	Config
	T     TB
	Clock *timeline.Timeline
	site  Site

	mu       sync.Mutex  // held during a step; guards all below and all operators
	lazy     atomic.Bool // a read has something to run first
	phase    phase
	over     bool // the test has ended
	stepped  bool
	broken   bool // it has failed at some time, which explains an operator's silence
	callback bool // a timer of the user's clock is running, and no operator is
	trying   int
	raised   *failure
	culprit  string

	nodes      []*Node
	publishers []Publisher
	clocked    []Clocked
	opened     bool // operators have yet to be closed
	now        int64
	tickets    uint64

	scheduler *schedule.Scheduler // nil while steps are delivered at once
	script    schedule.Lane       // of all input steps, when none may be moved
	lanes     int
	recovery  recovery

	guest       Guest       // nil without a bubble
	hosts       atomic.Bool // guest is set, for any goroutine to read
	eventTimers []EventTimers
}

// New returns an empty runtime. Its caller was called from the user's line.
func New(t TB, config Config) *Runtime {
	rt := &Runtime{Config: config, T: t, Clock: timeline.New(millis.Time(config.ClockStart)), now: config.ClockStart}
	runtime.Callers(3, rt.site.callers[:])
	rt.lazy.Store(true)
	if config.Explorer != nil || config.Trace != nil {
		rt.holdSteps()
	}
	return rt
}

// Now is the clock's time in milliseconds.
func (rt *Runtime) Now() int64 { return rt.now }

// Time is the clock's exact time.
func (rt *Runtime) Time() time.Time { return rt.Clock.Time(rt.Clock.Now()) }

// Ticket numbers event-time timers in the order they are set.
func (rt *Runtime) Ticket() uint64 {
	rt.tickets++
	return rt.tickets
}

// Finished reports whether Finish has run, which drops processing-time timers.
func (rt *Runtime) Finished() bool { return rt.phase == finished }

// Nodes returns the nodes, each after all that feed it.
func (rt *Runtime) Nodes() []*Node { return rt.nodes }

// Feed runs f as a step on an input. Unlike other steps, these may also be
// taken by a callback on the harness's clock.
func (rt *Runtime) Feed(verb string, f func()) error {
	if !rt.mu.TryLock() {
		if insideStep() || rt.calledByGuest() {
			rt.feedFromCallback(verb, f)
			return nil
		}
		rt.mu.Lock()
	}
	return rt.run(verb, true, f)
}

func (rt *Runtime) feedFromCallback(verb string, f func()) {
	if !rt.callback {
		rt.refuseNested(verb)
	}
	rt.callback = false
	f()
	rt.callback = true
}

// do runs f as a step. If admit is set the pipeline must be able to run, and
// is started first.
func (rt *Runtime) do(verb string, admit bool, f func()) error {
	if !rt.lock() {
		rt.refuseNested(verb)
	}
	return rt.run(verb, admit, f)
}

func (rt *Runtime) refuseNested(verb string) {
	if rt.calledByGuest() {
		rt.refuseGuest(verb)
	}
	rt.Mistake("%s was called during another step; emit from the function, or take the step from the test", verb)
}

// lock takes the lock and reports true, unless this goroutine's step holds it.
func (rt *Runtime) lock() bool {
	if !rt.mu.TryLock() {
		if insideStep() || rt.calledByGuest() {
			return false
		}
		rt.mu.Lock()
	}
	return true
}

// run is the frame of every step: it is entered with the lock, and is the one
// place where panics are recovered. insideStep looks for it by name.
func (rt *Runtime) run(verb string, admit bool, f func()) (err error) {
	done := false
	defer rt.leave()
	defer func() {
		if !done || rt.raised != nil || rt.culprit != "" {
			err = rt.caught(verb, recover(), done)
		}
	}()
	if admit {
		if rt.phase != running || rt.over {
			rt.admit()
		}
		rt.stepped = true
	}
	f()
	if rt.guest != nil && rt.phase == running && !rt.over {
		rt.guest.Settle()
	}
	done = true
	return nil
}

func (rt *Runtime) leave() {
	rt.publish()
	rt.mu.Unlock()
}

func (rt *Runtime) publish() {
	for _, p := range rt.publishers {
		p.Publish()
	}
}

func (rt *Runtime) admit() {
	switch {
	case rt.over:
		rt.Mistake("the test that made this harness has ended; make a new harness for each test, in BeforeEach or in the test itself")
	case rt.phase == building:
		rt.start()
	case rt.phase == failed:
		rt.Mistake("the pipeline has failed, so only reads, Crash and Cancel are allowed; call Checkpoint before the failure and Crash after it to go on")
	case rt.phase == finished:
		rt.Mistake("no step may follow Finish; move this one before it")
	case rt.phase == cancelled:
		rt.Mistake("no step may follow Cancel; move this one before it")
	}
}

// Sync starts the pipeline and delivers held steps, as any read must first.
// During a step, and after the test, it does nothing.
func (rt *Runtime) Sync() {
	if !rt.lazy.Load() || !rt.mu.TryLock() {
		return
	}
	err := rt.run("a read", false, func() {
		if rt.phase == building && !rt.over {
			rt.start()
		}
		if rt.phase == running && !rt.over {
			rt.settle()
		}
	})
	if err != nil {
		rt.T.Helper()
		rt.Report(Locate(err))
	}
}

// Inspect runs f, which reads operators' state, when no other goroutine changes it.
func (rt *Runtime) Inspect(f func()) {
	rt.Sync()
	if rt.lock() {
		defer rt.mu.Unlock()
	}
	f()
}
