// Package keyed is what all keyed operators share: the way of a record to its key's
// subtask, and the store that holds state and timers by key.
//
// A key has any number of slots, each with an ID and timers of its own: a window, the
// records of one instant, or all that a function keeps. Keys and slots are small
// integers, and an operator keeps its state in columns, which are slices indexed by
// slot. So the store holds no pointers for the garbage collector to follow.
package keyed

import (
	"reflect"
	"slices"
	"sort"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
)

// Slot is a piece of one key's state. 0 is no slot, and each column's element 0
// stays zero.
type Slot int32

type slot struct {
	id          int64
	key         Key // -1 once removed
	left, right Slot
	next        Slot // what After last returned, which may have been reused since; or the next free slot
}

// Alarm is what a store's timers call.
type Alarm interface {
	// OnTimer runs a timer that was set on a slot, and no longer is.
	OnTimer(slot Slot, d timers.Domain, at int64)
}

// Store is the keyed state of all of an operator's subtasks. Methods that set timers
// act for the subtask that is running.
type Store struct {
	Node  *flow.Node
	Alarm Alarm
	// TimerName, if set, returns the name of a slot's timers, or "".
	TimerName func(slot Slot) string
	// Finite says that chains of timers end, even under the final watermark.
	Finite bool

	input int // that of the record under way, or -1 for one without a key
	keys
	slots   []slot
	free    Slot
	columns []any
	timing
}

// Keep adds a column. column points to a slice, which from then on has an element for
// each slot, is saved by checkpoints and is emptied by a crash. A new slot's element is
// zero, or what a removed slot has left there.
func (s *Store) Keep(column any) {
	s.columns = append(slices.Grow(s.columns, max(4-len(s.columns), 0)), column)
	resize(column, cap(s.slots))
}

func resize(column any, size int) {
	if v := reflect.ValueOf(column).Elem(); size > 0 {
		v.Grow(size - v.Len())
		v.SetLen(size)
	}
}

// Element returns a slot's element of a column.
func Element(column any, slot Slot) reflect.Value {
	return reflect.ValueOf(column).Elem().Index(int(slot))
}

// Open empties the store, and gives it these subtasks.
func (s *Store) Open(subtasks []*flow.Subtask) {
	for i := range s.cells {
		s.cells[i].root = 0
	}
	if s.slots != nil {
		for _, column := range s.columns {
			reflect.ValueOf(column).Elem().SetZero()
		}
	}
	s.slots, s.free, s.sets = nil, 0, timers.Sets{}
	s.grow()
	s.slots = s.slots[:1]
	s.openTasks(subtasks)
}

func (s *Store) grow() {
	size := max(2*len(s.slots), 8)
	s.slots = append(make([]slot, 0, size), s.slots...)
	s.sets.Grow(size)
	for _, column := range s.columns {
		resize(column, size)
	}
}

// ID is the number that orders a slot among those of its key.
func (s *Store) ID(slot Slot) int64 { return s.slots[slot].id }

// SetID gives a slot another ID, which must keep the order of its key's slots.
func (s *Store) SetID(slot Slot, id int64) { s.slots[slot].id = id }

// KeyOf is whose slot it is.
func (s *Store) KeyOf(slot Slot) Key { return s.slots[slot].key }

// Recent returns the key's slot that was last looked up or one beside it, or 0 if
// the key has none.
func (s *Store) Recent(key Key) Slot { return s.cells[key].root }

// Slot returns the key's slot with this ID, and whether it is new. A new slot may move
// the columns.
func (s *Store) Slot(key Key, id int64) (slot Slot, created bool) {
	c := &s.cells[key]
	if c.root == 0 {
		s.Renew(key)
	} else {
		if s.slots[c.root].id != id {
			c.root = s.splay(c.root, id)
		}
		if s.slots[c.root].id == id {
			return c.root, false
		}
	}
	if slot = s.free; slot != 0 {
		s.free = s.slots[slot].next
	} else {
		if slot = Slot(len(s.slots)); len(s.slots) == cap(s.slots) {
			s.grow()
		}
		s.slots = s.slots[:slot+1]
	}
	s.insert(key, slot, id)
	return slot, true
}

// After is Slot for a walk that goes through a key's slots in the same order
// again and again, as through sliding windows. previous is the last that it met.
func (s *Store) After(previous Slot, id int64) (slot Slot, created bool) {
	p := s.slots[previous]
	if next := &s.slots[p.next]; p.next != 0 && next.id == id && next.key == p.key {
		return p.next, false
	}
	slot, created = s.Slot(p.key, id)
	s.slots[previous].next = slot
	return slot, created
}

// Remove deletes a slot and its timers. The caller clears what its elements of the
// columns must not pass on.
func (s *Store) Remove(slot Slot) {
	s.DeleteTimers(slot)
	s.unlink(slot)
	s.slots[slot].key, s.slots[slot].next, s.free = -1, s.free, slot
}

// Slots yields every slot: keys in the order in which they came to have any, and
// each key's by ID.
func (s *Store) Slots(yield func(Slot) bool) {
	var live []cell
	for _, c := range s.cells {
		if c.root != 0 {
			live = append(live, c)
		}
	}
	sort.Slice(live, func(a, b int) bool { return live[a].serial < live[b].serial })
	var stack []Slot
	for _, c := range live {
		for t := c.root; t != 0 || len(stack) > 0; t = s.slots[t].right {
			for ; t != 0; t = s.slots[t].left {
				stack = append(stack, t)
			}
			t, stack = stack[len(stack)-1], stack[:len(stack)-1]
			if !yield(t) {
				return
			}
		}
	}
}

// Swap exchanges two slots' elements of a column, by way of element 0.
func Swap(column any, a, b Slot) {
	spare, first, second := Element(column, 0), Element(column, a), Element(column, b)
	spare.Set(first)
	first.Set(second)
	second.Set(spare)
	spare.SetZero()
}
