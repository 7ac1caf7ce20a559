package keyed

import (
	"cmp"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/deepcopy"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/grow"
	"github.com/streamtest/streamtest/internal/show"
)

// Group is the stores of all of an operator's subtasks. The zero value is ready.
type Group[K comparable, V any] struct {
	Stores  []Store[K, V]
	serial  uint64
	ignored flow.Sample[Timer[K]] // set by other timers in batch mode
}

// Timer is a pending timer, as a test sees it.
type Timer[K comparable] struct {
	Key    K
	Domain timers.Domain
	At     int64
	ticket uint64
}

// Open replaces the stores with an empty one for each subtask.
func (g *Group[K, V]) Open(subtasks []*flow.Subtask) {
	g.Stores = make([]Store[K, V], len(subtasks))
	for i, s := range subtasks {
		st := &g.Stores[i]
		st.subtask, st.group, st.index = s, g, index[K, V]{make([]*Cell[K, V], 16), maphash.MakeSeed()}
		s.Node.Runtime.AddEventTimers(&g.Stores[i])
	}
}

// Slots yields every slot: keys in the order first seen, and each key's by ID.
func (g *Group[K, V]) Slots(yield func(*Slot[K, V]) bool) {
	var cells []*Cell[K, V]
	if len(g.Stores) == 1 {
		cells = g.Stores[0].cells
	} else {
		for i := range g.Stores {
			cells = append(cells, g.Stores[i].cells...)
		}
		slices.SortFunc(cells, func(a, b *Cell[K, V]) int { return cmp.Compare(a.serial, b.serial) })
	}
	var stack []*Slot[K, V]
	for _, c := range cells {
		if !c.walk(&stack, yield) {
			return
		}
	}
}

// Find returns a key's cell, or nil.
func (g *Group[K, V]) Find(key K) *Cell[K, V] {
	for i := range g.Stores {
		if c := g.Stores[i].Existing(key); c != nil {
			return c
		}
	}
	return nil
}

// Timers lists the timers that are set: event time first, each kind in the
// order of firing.
func (g *Group[K, V]) Timers() []Timer[K] {
	var all []Timer[K]
	for slot := range g.Slots {
		for d, t := range slot.timers.All {
			all = grow.Append(all, Timer[K]{slot.Key(), d, t.At, t.Ticket})
		}
	}
	slices.SortFunc(all, func(a, b Timer[K]) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.At, b.At), cmp.Compare(a.ticket, b.ticket))
	})
	return all
}

// ExplainTimers reports the timers that have not fired.
func (g *Group[K, V]) ExplainTimers(r *flow.Report, finished bool) {
	var waiting [2]flow.Sample[Timer[K]]
	for slot := range g.Slots {
		for d, t := range slot.timers.All {
			waiting[d].Add(t.At, Timer[K]{slot.Key(), d, t.At, t.Ticket})
		}
	}
	line := func(t Timer[K]) string { return "key " + show.Brief(t.Key) + " at " + flow.Time(t.At) }
	if s := &waiting[timers.Event]; s.Total > 0 {
		r.Section("has %s pending", show.Count(s.Total, "event-time timer"))
		s.List(r, line)
		r.NeedsWatermark(s.Ranks[0])
	}
	if s := &waiting[timers.Processing]; s.Total > 0 {
		fate := "has %s pending"
		if finished {
			fate = "had %s dropped by Finish"
		}
		r.Section(fate, show.Count(s.Total, "processing-time timer"))
		s.List(r, line)
		r.NeedsClock(s.Ranks[0])
	}
	if g.ignored.Total > 0 {
		r.Section("ignored %s set by other timers, as Flink's batch mode does", show.Count(g.ignored.Total, "timer"))
		g.ignored.List(r, line)
	}
}

// Save copies all slots and timers. subtask says where a key is restored.
func (g *Group[K, V]) Save(subtask func(K) int) (restore func()) {
	type savedTimer struct {
		slot   int
		domain timers.Domain
		at     int64
		ticket uint64
	}
	var (
		keys    []K
		ids     []int64
		values  []V
		pending []savedTimer
	)
	for slot := range g.Slots {
		for d, t := range slot.timers.All {
			pending = grow.Append(pending, savedTimer{len(keys), d, t.At, t.Ticket})
		}
		keys, ids, values = grow.Append(keys, slot.Key()), grow.Append(ids, slot.ID), grow.Append(values, slot.Value)
	}
	n := g.Stores[0].subtask.Node
	owner := func(i int) string { return "the state of key " + show.Brief(keys[i]) }
	values = Copy(n, values, keys, owner)
	return func() {
		rest := pending
		for i, value := range Copy(n, values, keys, owner) {
			st := &g.Stores[subtask(keys[i])]
			slot, _ := st.Slot(st.Cell(keys[i]), ids[i])
			slot.Value = value
			for ; len(rest) > 0 && rest[0].slot == i; rest = rest[1:] {
				st.addTimer(slot, rest[0].domain, rest[0].at, rest[0].ticket)
			}
		}
	}
}

// Copy deep-copies state for a checkpoint, or fails the step. owner says whose
// the value at an index is.
func Copy[K, V any](n *flow.Node, values []V, keys []K, owner func(int) string) []V {
	values, err := deepcopy.Slice(values, keys)
	if uncopyable := (*deepcopy.Uncopyable)(nil); errors.As(err, &uncopyable) {
		n.Blame("")
		n.Runtime.Mistake("%s cannot be copied: %w; keep only plain data in state, as it would have to be stored in production", owner(uncopyable.Index), err)
	}
	return values
}
