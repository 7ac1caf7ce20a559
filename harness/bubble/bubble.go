package bubble

import (
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/inspect"
	"github.com/streamtest/streamtest/harness/internal/service"
	"github.com/streamtest/streamtest/internal/link"
)

// Do calls f inside h's bubble, to build or poke a fake: channels, timers and
// contexts that a stage waits for must be made there, and touched only from there.
// When Do returns, so has f, the bubble is at rest and its output has gone
// downstream. f must not wait for time to pass, but may start goroutines that do.
//
// Do does not start the pipeline, so stages may be declared after it. Once it has
// been called, the bubble lasts until the test ends, and Do may follow Finish.
func Do(h *harness.Harness, f func()) {
	rt := runtimeOf(h)
	rt.T.Helper()
	report(rt, service.Of(rt).Do(f))
}

// Cleanup has f called inside h's bubble after the stages have stopped and before
// the check for leaks, to close a fake. The last one added is called first, and time
// runs while it does. Cleanup may be called from the test or from within [Do].
func Cleanup(h *harness.Harness, f func()) {
	rt := runtimeOf(h)
	rt.T.Helper()
	report(rt, service.Of(rt).Cleanup(f))
}

// SetGrace sets how long virtual time may run for a stage to take its next record
// or to end during Finish, and for goroutines to exit before they count as leaked.
// The default is an hour.
func SetGrace(h *harness.Harness, d time.Duration) {
	rt := runtimeOf(h)
	if d < 0 {
		rt.T.Helper()
		rt.T.Fatalf("harness: bubble.SetGrace(%v): pass zero or more", d)
		return
	}
	service.Of(rt).Grace = d
}

// IgnoreLeak excuses from the check for leaks each goroutine that runs, or was started by, a
// function whose full name holds part, such as "go.opencensus.io/stats/view.". It is for a
// library that offers no way to stop its goroutine.
func IgnoreLeak(h *harness.Harness, part string) {
	rt := runtimeOf(h)
	if part == "" {
		rt.T.Helper()
		rt.T.Fatalf("harness: bubble.IgnoreLeak: the name is empty, which would excuse every goroutine; pass a package's path or a function's name")
		return
	}
	g := service.Of(rt)
	g.Ignored = append(g.Ignored, part)
}

// SetWatchdog sets how long in real time the bubble may be blocked, on real I/O or
// something outside it, before the test fails. Code that is running gets four times as
// long, and a wait for a mutex an eighth or less. Taking a record, emitting one and the passing of virtual time all
// start the count again. The default is three seconds.
func SetWatchdog(h *harness.Harness, d time.Duration) {
	rt := runtimeOf(h)
	if d < time.Millisecond {
		rt.T.Helper()
		rt.T.Fatalf("harness: bubble.SetWatchdog(%v): pass a millisecond or more", d)
		return
	}
	service.Of(rt).Patience = d
}

func runtimeOf(h *harness.Harness) *flow.Runtime {
	if h == nil {
		panic("bubble: the harness is nil; pass what harness.New returned, which under Ginkgo means calling this in BeforeEach or It")
	}
	return &link.Of(h).(inspect.Pipeline).Runtime
}

func report(rt *flow.Runtime, err error) {
	if err != nil {
		rt.T.Helper()
		rt.Report(err)
	}
}
