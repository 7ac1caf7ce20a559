package process

import (
	"hash/fnv"
	"math"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// A timer without a name is set on its key's slot with the ID 0. A named one has a slot
// of its own, so that it is independent of any other for the same time.

// timerID is the ID of a named timer's slot. It is the same in every job, for upgrades.
func timerID(name string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // a hash never fails
	return int64(h.Sum64()>>1) | 1
}

// timerName is the name of a slot's timer, or "".
func (o *Operator) timerName(slot keyed.Slot) string {
	if o.ID(slot) == 0 {
		return ""
	}
	return o.timerNames[slot]
}

// timerSlot returns the slot of a named timer of the key that has this slot, or 0.
func (o *Operator) timerSlot(slot keyed.Slot, name string) keyed.Slot {
	id := timerID(name)
	if found := o.AtOrAfter(o.KeyOf(slot), id); found != 0 && o.ID(found) == id {
		return found
	}
	return 0
}

// removeTimer removes the slot of a named timer, and returns that of its key.
func (o *Operator) removeTimer(timer keyed.Slot) keyed.Slot {
	key := o.KeyOf(timer)
	o.Remove(timer)
	slot, _ := o.Slot(key, 0)
	o.states[slot].namedTimers--
	return slot
}

// keepTimerNames adds that column, which most operators never need.
func (o *Operator) keepTimerNames() {
	if o.TimerName == nil {
		o.TimerName = o.timerName
		o.Keep(&o.timerNames)
	}
}

func (o *Operator) setNamed(slot keyed.Slot, name string, d timers.Domain, at int64) {
	o.keepTimerNames()
	timer, created := o.Slot(o.KeyOf(slot), timerID(name))
	if created {
		o.timerNames[timer] = name
		o.Outputs.use("timer", name)
		o.states[slot].namedTimers++
	} else if old, ok := o.NextTimer(timer, d); !ok || old != at {
		o.DeleteTimers(timer)
	}
	if o.SetTimer(timer, d, at); !o.HasTimers(timer) { // batch mode has ignored it
		o.removeTimer(timer)
	}
}

// nearZero is the latest time that is the zero time.Time plus a Duration.
const nearZero = (-62135596800 + math.MaxInt64/int64(time.Second)) * 1000

const (
	zeroTime = "a timer was set for the zero time.Time; work its time out from Time() or Now()"
	noName   = "a NamedTimer has no name; give it one"
)

// checked converts the time for which a function sets a timer.
func (o *Operator) checked(d timers.Domain, t time.Time) int64 {
	at := millis.From(t)
	if d == timers.Event {
		o.Node.UseEventTime()
	}
	if d == timers.Event && o.Node.Stamp().At == millis.None && at <= nearZero {
		o.Node.NeedsEventTime()
	}
	if at == millis.None {
		o.Node.Runtime.Mistake(zeroTime)
	}
	return at
}

// Schedule sets a timer for the key.
func (o *Operator) Schedule(d timers.Domain, t time.Time) {
	o.SetTimer(o.Current(), d, o.checked(d, t))
}

// Unschedule cancels one of the key's timers.
func (o *Operator) Unschedule(d timers.Domain, t time.Time) {
	o.DeleteTimer(o.Current(), d, millis.From(t))
}

// SetNamedTimer sets a timer, in place of any with that name.
func (s *Scope) SetNamedTimer(name string, d timers.Domain, t time.Time) {
	o := s.Op
	s.Test().Helper()
	switch {
	case name == "" && s.Key != nil:
		s.refuse(noName)
	case s.Key != nil:
		s.PresetTimer(name, d, t)
	case name == "":
		s.Node.Runtime.Misuse(noName)
	default:
		o.setNamed(o.Current(), name, d, o.checked(d, t))
	}
}

// PresetTimer sets a timer, which need not have a name, for the key that the test has picked.
func (s *Scope) PresetTimer(name string, d timers.Domain, t time.Time) {
	o, at := s.Op, millis.From(t)
	s.Test().Helper()
	if at == millis.None {
		s.refuse("a timer was set for the zero time.Time; pass a time such as clock.At(time.Second)")
	}
	if s.Node.Runtime.Batch {
		s.refuse("batch mode fires a key's timers right after its records, so none can be preset; drop the Batch option, or send a record that sets the timer")
	}
	o.preset(s.Key, func() string {
		return "set a timer of " + why.Name(flow.Value(s.Key)) + " for " + why.Time(at)
	}, func(slot keyed.Slot) {
		if name == "" {
			o.SetTimer(slot, d, at)
		} else {
			o.setNamed(slot, name, d, at)
		}
	})
}

func (s *Scope) refuse(problem string) {
	s.Test().Helper()
	s.Node.Runtime.T.Fatalf("harness: %s: %s", s.Node.Label(), problem)
}

// DeleteNamedTimer cancels a timer, if it is set.
func (s *Scope) DeleteNamedTimer(name string) {
	o := s.Op
	if s.Key == nil {
		o.deleteNamed(o.Current(), name)
		return
	}
	s.Test().Helper()
	o.preset(s.Key, func() string {
		return "delete the timer " + show.Value(name) + " of " + why.Name(flow.Value(s.Key))
	}, func(slot keyed.Slot) { o.deleteNamed(slot, name) })
}

func (o *Operator) deleteNamed(slot keyed.Slot, name string) {
	if timer := o.timerSlot(slot, name); timer != 0 {
		o.removeTimer(timer)
	}
}

// NamedTimer returns a timer, if it is pending.
func (s *Scope) NamedTimer(name string) (t time.Time, d timers.Domain, ok bool) {
	o := s.Op
	read := func(slot keyed.Slot) {
		timer := o.timerSlot(slot, name)
		if timer == 0 || s.Node.Runtime.Phase == step.Finished {
			return
		}
		for _, domain := range [...]timers.Domain{timers.Event, timers.Processing} {
			if at, set := o.NextTimer(timer, domain); set {
				t, d, ok = millis.Time(at), domain, true
			}
		}
	}
	if s.Test().Helper(); s.Key != nil {
		s.Node.Runtime.Peek(func() { s.ask("timer", name) })
		o.Inspect(s.Key, read)
	} else {
		read(o.Current())
	}
	return t, d, ok
}
