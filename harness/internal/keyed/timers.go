package keyed

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// SetTimer sets a timer on a slot, unless it has that one.
func (st *Store[K, V]) SetTimer(slot *Slot[K, V], d timers.Domain, at int64) {
	rt := st.subtask.Node.Runtime
	switch {
	case slot.timers.Has(d, at):
	case st.ending:
		st.group.ignored.Add(at, Timer[K]{slot.Key(), d, at, 0})
	case d == timers.Event:
		st.timers.Add(&slot.timers, d, at, rt.Ticket())
	default:
		st.addTimer(slot, d, at, rt.Clock.Ticket())
	}
}

func (st *Store[K, V]) addTimer(slot *Slot[K, V], d timers.Domain, at int64, ticket uint64) {
	if d == timers.Processing && !st.clocked {
		st.clocked = true
		st.subtask.Node.Runtime.AddClocked(st)
	}
	st.timers.Add(&slot.timers, d, at, ticket)
}

// DeleteTimer cancels a timer, if it is set.
func (st *Store[K, V]) DeleteTimer(slot *Slot[K, V], d timers.Domain, at int64) {
	st.timers.Delete(&slot.timers, d, at)
}

// DeleteTimers cancels all of a slot's timers.
func (st *Store[K, V]) DeleteTimers(slot *Slot[K, V]) {
	if slot.HasTimers() {
		st.timers.DeleteAll(&slot.timers)
	}
}

// NextTimer returns the time of the slot's first timer in a domain.
func (s *Slot[K, V]) NextTimer(d timers.Domain) (at int64, ok bool) {
	for domain, t := range s.timers.All {
		if domain == d && (!ok || t.At < at) {
			at, ok = t.At, true
		}
	}
	return at, ok
}

// advance fires the timers that a watermark makes due, and those that they set.
func (st *Store[K, V]) advance(watermark int64) { st.fireAll(timers.Event, watermark) }

func (st *Store[K, V]) fireAll(d timers.Domain, limit int64) {
	t, ok := st.next(d, limit)
	if !ok {
		return
	}
	n := st.subtask.Node
	guard := timers.NewGuard(n.Runtime.Ticket(), limit == millis.End && !st.Finite)
	for ; ok; t, ok = st.next(d, limit) {
		if err := guard.Check(t.At, t.Ticket); err != nil && !st.ending {
			blameTimer(n, t.Set.Owner.Key(), d, t.At)
			n.Runtime.Mistake("%w", err)
		}
		st.fire(d, t)
	}
}

// endKey fires all timers, which in batch mode are one key's. As in Flink,
// timers that they set are ignored.
func (st *Store[K, V]) endKey() {
	st.ending = true
	st.fireAll(timers.Event, millis.End)
	st.fireAll(timers.Processing, millis.End)
	st.ending = false
}

func (st *Store[K, V]) fire(d timers.Domain, t timers.Timer[*Slot[K, V]]) {
	slot, done := t.Set.Owner, false
	cell := slot.cell
	defer func() {
		if !done {
			blameTimer(st.subtask.Node, cell.Key, d, t.At)
		}
	}()
	st.OnTimer(slot, d, t.At)
	done = true
}

func blameTimer(n *flow.Node, key any, d timers.Domain, at int64) {
	n.Blame(fmt.Sprintf("key %s, on the %s timer at %s", show.Brief(key), d, flow.Time(at)))
}

// maxTied is how far ahead an Explorer may pull one of the timers due together.
const maxTied = 16

// next takes the timer to fire, if one is due at or before limit.
func (st *Store[K, V]) next(d timers.Domain, limit int64) (timers.Timer[*Slot[K, V]], bool) {
	t, ok := st.timers.Pop(d, limit)
	if ok && st.subtask.Node.Runtime.Explorer != nil {
		t = st.anyTied(d, t)
	}
	return t, ok
}

func (st *Store[K, V]) anyTied(d timers.Domain, first timers.Timer[*Slot[K, V]]) timers.Timer[*Slot[K, V]] {
	if _, ok := st.timers.Peek(d, first.At); !ok {
		return first
	}
	tied, keys := []timers.Timer[*Slot[K, V]]{first}, []K{first.Set.Owner.Key()}
	for len(tied) < maxTied {
		t, ok := st.timers.Pop(d, first.At)
		if !ok {
			break
		}
		tied, keys = append(tied, t), append(keys, t.Set.Owner.Key())
	}
	n := st.subtask.Node
	chosen := n.Runtime.Explorer.Tie(len(tied), func(i int) string {
		return fmt.Sprintf("%s: fire the timer of key %s at %s", n.Label(), show.Brief(keys[i]), flow.Time(first.At))
	})
	for i, t := range tied {
		if i != chosen {
			st.timers.Add(t.Set, d, t.At, t.Ticket)
		}
	}
	return tied[chosen]
}

// Due implements flow.Clocked.
func (st *Store[K, V]) Due(limit int64) (at int64, ticket uint64, ok bool) {
	t, ok := st.timers.Peek(timers.Processing, limit)
	return t.At, t.Ticket, ok
}

// NextEvent implements flow.EventTimers.
func (st *Store[K, V]) NextEvent() (at int64, ok bool) {
	t, ok := st.timers.Peek(timers.Event, millis.End)
	return t.At, ok
}

// FireDue implements flow.Clocked.
func (st *Store[K, V]) FireDue(limit int64) {
	if t, ok := st.next(timers.Processing, limit); ok {
		st.fire(timers.Processing, t)
	}
}

// Subtask implements flow.Clocked.
func (st *Store[K, V]) Subtask() *flow.Subtask { return st.subtask }
