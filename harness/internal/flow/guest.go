package flow

import (
	"fmt"
	"runtime"
	"time"
)

// Guest is code with goroutines and a time of its own, which the runtime keeps
// in step with its clock: a harness's bubble. Its methods run within steps.
type Guest interface {
	// Settle passes on what the guest has ready.
	Settle()
	// Run moves the guest and the clock to limit, or to the first output before it.
	Run(limit time.Duration)
	// Finish follows the end of every input, and Cancel precedes the closing
	// that it asks for. Both may move the clock and emit.
	Finish()
	Cancel()
	// Close precedes that of the operators.
	Close(why Ending)
	// End is the last call, when the test ends, even if nothing was opened.
	End()
}

// Guest returns the runtime's one guest, which build makes if there is none.
func (rt *Runtime) Guest(build func() Guest) Guest {
	if rt.guest == nil {
		rt.guest = build()
		rt.hosts.Store(true)
	}
	return rt.guest
}

// InBubble reports whether the calling goroutine is in a synctest bubble, the
// one place where time.Now has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore that reading
}

func (rt *Runtime) calledByGuest() bool { return rt.hosts.Load() && InBubble() }

// refuseGuest ends a guest's goroutine that has tried to take a step. A panic
// could end the process, so the step under way reports the mistake.
func (rt *Runtime) refuseGuest(verb string) {
	if rt.raised == nil {
		rt.raised = &failure{Locate(fmt.Errorf("%s was called inside the bubble; emit from the stage, or take the step from the test", verb)), true}
	}
	runtime.Goexit()
}

// Visit runs f as a step on the guest. It does not start the pipeline, and is
// allowed after the pipeline has stopped.
func (rt *Runtime) Visit(verb string, f func()) error {
	return rt.do(verb, false, func() {
		if rt.over {
			rt.admit()
		}
		if rt.phase == running {
			rt.stepped = true
			rt.settle()
		}
		f()
	})
}

// Spoil is Mistake for one after which the pipeline cannot go on.
func (rt *Runtime) Spoil(format string, args ...any) {
	if rt.phase <= running {
		rt.phase = failed
	}
	rt.Mistake(format, args...)
}

// Recovered is Panicked for a guest's goroutine. It returns a function that
// makes the same failure on the test's.
func (rt *Runtime) Recovered(r any) (raise func()) {
	if endsTest(r) {
		return func() { panic(r) }
	}
	err := Panicked(r)
	return func() { rt.Fail(err) }
}

// EventTimers is a subtask's event-time timers.
type EventTimers interface {
	// NextEvent returns the time of the first.
	NextEvent() (at int64, ok bool)
}

// AddEventTimers has a guest stop for e's timers until the next crash. A guest's
// watermark follows the clock, so they too fire at a time on it.
func (rt *Runtime) AddEventTimers(e EventTimers) {
	if rt.guest != nil {
		rt.eventTimers = append(rt.eventTimers, e)
	}
}

// MoveTo moves the clock to where the guest's time has got.
func (rt *Runtime) MoveTo(at time.Duration) { rt.moveTo(at) }

// EventStop is limit or, if sooner, when a watermark just behind the clock
// next makes an event-time timer due.
func (rt *Runtime) EventStop(limit time.Duration) time.Duration {
	for _, e := range rt.eventTimers {
		if at, ok := e.NextEvent(); ok && at >= rt.now && at < rt.millisAt(limit) {
			limit = rt.offsetOf(at + 1)
		}
	}
	return limit
}

// runGuest runs the guest until target, or until one of the runtime's timers is
// due. So at any instant the guest's own timers fire first.
func (rt *Runtime) runGuest(target time.Duration) {
	for {
		rt.guest.Settle()
		stop := target
		if at, _, ok := rt.Clock.Peek(); ok {
			stop = min(stop, at)
		}
		if c, due, _ := rt.firstClocked(rt.millisAt(stop)); c != nil {
			stop = rt.offsetOf(due)
		}
		if stop <= rt.Clock.Now() {
			return
		}
		rt.guest.Run(stop)
	}
}
