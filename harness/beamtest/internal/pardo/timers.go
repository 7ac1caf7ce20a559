package pardo

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/beamtest/internal/sdk"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
)

// timer is a pending one, with its tickets in its task's queue and among the holds.
type timer struct {
	sdk.Timer
	ticket, hold uint64
}

// holdsAt is the earliest event time that the timer may still emit at, or millis.End.
// An event-time timer also keeps its window's state until it has fired.
func (t *timer) holdsAt() int64 {
	if t.Clocked {
		return max(fromBeam(t.Hold), millis.None+1)
	}
	return min(t.At, t.Hold)
}

// setTimer sets or clears a timer, in place of the one with its family and tag.
func (t *task) setTimer(change sdk.Timer) {
	s, rt := &t.operator.store, t.operator.Node.Runtime
	if old := s.cell(place{change.Key, change.Window}).timers[change.TimerID]; old != nil {
		t.timers[domainOf(old.Timer)].cancel(old.ticket)
		s.forget(old)
	}
	switch {
	case change.Cleared:
	case change.Clocked:
		t.addTimer(&timer{Timer: change, ticket: rt.Clock.Ticket()})
	case change.At <= nearLeast:
		t.operator.Node.Blame(fmt.Sprintf("setting the timer %q of %s", change.Family, t.operator.describePlace(place{change.Key, change.Window})))
		t.operator.Node.NeedsEventTime()
	default:
		t.addTimer(&timer{Timer: change, ticket: rt.Ticket()})
	}
}

func (t *task) addTimer(tm *timer) {
	s := &t.operator.store
	c := s.cell(place{tm.Key, tm.Window})
	if c.timers == nil {
		c.timers = map[sdk.TimerID]*timer{}
	}
	s.serial++
	c.timers[tm.TimerID], tm.hold = tm, s.serial
	s.holds.add(tm.holdsAt(), tm.hold, tm)
	t.timers[domainOf(tm.Timer)].add(tm.At, tm.ticket, tm)
}

func (s *store) forget(t *timer) {
	delete(s.cell(place{t.Key, t.Window}).timers, t.TimerID)
	s.holds.cancel(t.hold)
}

// next takes the timer to fire, if one is due at or before limit.
func (t *task) next(d timers.Domain, limit int64) *timer {
	q, n := &t.timers[d], t.operator.Node
	first, ok := q.pop(limit)
	if !ok || n.Runtime.Explorer == nil {
		return first
	}
	tied := []*timer{first}
	for len(tied) < schedule.MaxTied {
		other, ok := q.pop(first.At)
		if !ok {
			break
		}
		tied = append(tied, other)
	}
	if len(tied) == 1 {
		return first
	}
	chosen := n.Runtime.Explorer.Tie(len(tied), func(i int) string { return n.Label() + ": fire " + t.operator.describe(tied[i].Timer) })
	for i, other := range tied {
		if i != chosen {
			q.add(other.At, other.ticket, other)
		}
	}
	return tied[chosen]
}

// fire runs a timer as a bundle of its own.
func (t *task) fire(tm *timer) {
	o := t.operator
	o.expire()
	o.store.forget(tm)
	now := o.Node.Runtime.Time()
	if at := millis.Time(tm.At); tm.Clocked && at.After(now) { // Finish fires it without moving the clock
		now = at
	}
	if o.Node.Runtime.Trace.Drawn() {
		at := fromBeam(tm.At)
		if tm.Clocked {
			at = millis.None
		}
		o.Node.TraceTimer(o.describe(tm.Timer), at)
	}
	t.run(now, 1, func() (sdk.Result, *sdk.Failure) { return t.worker.Fire(tm.Timer) }, func(int) string { return "on " + o.describe(tm.Timer) })
}

// maxAfterEnd is how many timers may be set and fired after the input has ended,
// besides perPending for each that was pending then.
const (
	maxAfterEnd = 100_000
	perPending  = 20
)

// fireDue fires the event-time timers that the watermark has reached and, when
// the pipeline is finishing, all others; and then those that they have set.
func (t *task) fireDue() {
	o, n, watermark := t.operator, t.operator.Node, t.subtask.Watermark
	next := func() *timer {
		tm := t.next(timers.Event, watermark)
		if tm == nil && t.ended && o.finishing {
			return t.next(timers.Processing, millis.End)
		}
		return tm
	}
	tm := next()
	if tm == nil {
		return
	}
	guard, left := timers.NewGuard(n.Runtime.Ticket(), false), maxAfterEnd+perPending*len(o.store.holds.items)
	for ; tm != nil; tm = next() {
		var loop error
		if watermark != millis.End {
			loop = guard.Check(tm.At, tm.ticket)
		} else if left--; left < 0 {
			loop = fmt.Errorf("a timer loop never ends: the end of the input makes every timer due, and over %d have each set another; "+
				"stop setting timers once the key has no work, or end the test without Finish or Close", maxAfterEnd)
		}
		if loop != nil {
			n.Blame("on " + o.describe(tm.Timer))
			n.Runtime.Mistake("%w", loop)
		}
		t.fire(tm)
	}
}

// Next implements flow.Timers.
func (t *task) Next(d timers.Domain, limit int64) (timers.Timer, bool) {
	return t.timers[d].peek(limit)
}

// FireDue implements flow.Timers.
func (t *task) FireDue(limit int64) {
	if tm := t.next(timers.Processing, limit); tm != nil {
		t.fire(tm)
	}
	t.endBundle()
}

// Subtask implements flow.Timers.
func (t *task) Subtask() *flow.Subtask { return t.subtask }

// describe names a timer in messages.
func (o *Operator) describe(t sdk.Timer) string {
	text := fmt.Sprintf("the timer %q", t.Family)
	if t.Tag != "" {
		text += fmt.Sprintf(" tagged %q", t.Tag)
	}
	return text + " of " + o.describePlace(place{t.Key, t.Window}) + " at " + why.Time(fromBeam(t.At))
}

func (o *Operator) describePlace(p place) string {
	if p.window == sdk.Global {
		return why.Key(o.key(p.key))
	}
	return fmt.Sprintf("%s in [%s, %s)", why.Key(o.key(p.key)), why.Time(p.window+1-o.program.WindowSize()), why.Time(p.window+1))
}
