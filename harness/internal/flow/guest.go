package flow

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Guest is code with goroutines and a time of its own, which the runtime keeps
// in step with its clock: a harness's bubble. Its methods run within steps.
type Guest interface {
	// Settle passes on what the guest has ready.
	Settle()
	// Run moves the guest and the clock to limit, or to the first output before it.
	Run(limit time.Duration)
	// Delivered follows each delivery under an Explorer. last says that it completes one
	// of the test's steps.
	Delivered(last bool)
	// Advancing precedes the test's Advance.
	Advancing(d time.Duration)
	// GiveBack lets as much time pass as Explore has taken from the guest.
	GiveBack()
	// Excused is when the guest has had the time to get over Explore's last trouble, or zero.
	Excused(record any) time.Time
	// HasServices reports whether it runs code whose state no checkpoint holds, and
	// Restartable whether the pipeline can be rolled back all the same.
	HasServices() bool
	Restartable() bool
	// SelfDriven reports whether it runs code that needs no input to do something.
	SelfDriven() bool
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
		if rt.Explorer != nil {
			rt.scheduler.After = rt.guest.Delivered
		}
	}
	return rt.guest
}

func (rt *Runtime) calledByGuest() bool { return rt.hosts.Load() && timeline.InBubble() }

// Excused is the time until which a record's output may be late through Explore's doing, or zero.
func (rt *Runtime) Excused(record any) time.Time {
	if rt.guest == nil {
		return time.Time{}
	}
	return rt.guest.Excused(record)
}

// Visit runs f as a step on the guest. It does not start the pipeline, and is
// allowed after the pipeline has stopped.
func (rt *Runtime) Visit(verb string, f func()) error {
	return rt.Do(verb, false, func() {
		if rt.Over {
			rt.Admit()
		}
		if rt.Phase == step.Running {
			rt.Stepped = true
			rt.CatchUp()
		}
		f()
	})
}

// AddEventTimers has a guest stop for e's timers until the next crash. A guest's
// watermark follows the clock, so they too fire at a time on it.
func (rt *Runtime) AddEventTimers(e Timers) {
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
		if t, ok := e.Next(timers.Event, rt.millisAt(limit)-1); ok && t.At >= rt.now {
			limit = rt.offsetOf(t.At + 1)
		}
	}
	return limit
}

// runGuest runs the guest towards target, as far as its next output or the first of the
// runtime's timers. So at any instant the guest's own timers fire first. It reports false
// if the clock is there already.
func (rt *Runtime) runGuest(target time.Duration) bool {
	stop := target
	if at, _, ok := rt.Clock.Peek(); ok {
		stop = min(stop, at)
	}
	if c, due, _ := rt.firstClocked(rt.millisAt(stop)); c != nil {
		stop = rt.offsetOf(due)
	}
	if stop <= rt.Clock.Now() {
		return false
	}
	rt.guest.Run(stop)
	return true
}

// Hop moves the clock towards target, to the next instant at which anything happens.
func (rt *Runtime) Hop(target time.Duration) {
	rt.runGuest(target)
	rt.advanceTo(rt.Clock.Now())
}
