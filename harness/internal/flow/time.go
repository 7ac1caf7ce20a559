package flow

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/timers"
)

// Timers is one subtask's timers.
type Timers interface {
	// Next returns the first timer of a kind, if it is at or before limit.
	Next(d timers.Domain, limit int64) (timers.Timer, bool)
	// FireDue fires the first processing-time timer, or under an Explorer one that ties with it.
	FireDue(limit int64)
	// Subtask is whose timers they are.
	Subtask() *Subtask
}

// AddClocked has the clock fire c's processing-time timers until its subtask ends, or the next crash.
func (rt *Runtime) AddClocked(c Timers) {
	if !c.Subtask().ended {
		rt.clocked = append(rt.clocked, c)
	}
}

// Clocked returns the subtasks whose timers the clock fires.
func (rt *Runtime) Clocked() []Timers { return rt.clocked }

// AddEventTimers has a guest stop for e's timers until the next crash. A guest's
// watermark follows the clock, so they too fire at a time on it.
func (rt *Runtime) AddEventTimers(e Timers) {
	if rt.Guest != nil {
		rt.eventTimers = append(rt.eventTimers, e)
	}
}

// EventStop is limit or, if sooner, when a watermark just behind the clock
// next makes an event-time timer due.
func (rt *Runtime) EventStop(limit time.Duration) time.Duration {
	for _, e := range rt.eventTimers {
		if t, ok := e.Next(timers.Event, rt.MillisAt(limit)-1); ok && t.At >= rt.now {
			limit = rt.OffsetOf(t.At + 1)
		}
	}
	return limit
}

// Now is the clock's time in milliseconds.
func (rt *Runtime) Now() int64 { return rt.now }

// Time is the clock's exact time.
func (rt *Runtime) Time() time.Time { return rt.Clock.Time(rt.Offset()) }

// Ticket numbers event-time timers in the order they are set.
func (rt *Runtime) Ticket() uint64 {
	rt.tickets++
	return rt.tickets
}

// Ticketed reports whether any event-time timer has been set.
func (rt *Runtime) Ticketed() bool { return rt.tickets > 0 }

// Offset is where the operators see the clock stand.
func (rt *Runtime) Offset() time.Duration {
	if rt.rewound {
		return rt.offset
	}
	return rt.Clock.Now()
}

// MoveTo moves the operators' time on to an offset on the clock, and the clock too unless
// they are behind it.
func (rt *Runtime) MoveTo(at time.Duration) {
	if rt.rewound {
		rt.offset = max(rt.offset, at)
	} else {
		rt.Clock.MoveTo(at)
	}
	rt.now = max(rt.now, rt.MillisAt(at))
}

// Rewind puts the operators' time back to an offset behind the clock, until Rejoin.
func (rt *Runtime) Rewind(to time.Duration) {
	rt.rewound, rt.offset, rt.now = true, to, rt.MillisAt(to)
}

// Rewound reports whether the operators' time is behind the clock.
func (rt *Runtime) Rewound() bool { return rt.rewound }

// Rejoin has the operators see the clock's time.
func (rt *Runtime) Rejoin() { rt.rewound, rt.now = false, rt.MillisAt(rt.Clock.Now()) }

// MillisAt is the time of an offset on the clock.
func (rt *Runtime) MillisAt(offset time.Duration) int64 { return rt.ClockStart + offset.Milliseconds() }

// OffsetOf is where the clock reaches a time, which for one past is where it stands.
func (rt *Runtime) OffsetOf(at int64) time.Duration {
	return time.Duration(max(at, rt.now)-rt.ClockStart) * time.Millisecond
}
