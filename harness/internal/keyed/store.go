// Package keyed is what all keyed operators share: the way of a record to its
// key's subtask, and the store that holds state and timers by key.
package keyed

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/grow"
	"github.com/streamtest/streamtest/internal/show"
)

// Cell is one key's slots, ordered by ID.
type Cell[K comparable, V any] struct {
	Key    K
	root   *Slot[K, V]
	hash   uint64
	serial uint64 // the order in which keys were first seen
}

// Slot is a piece of one key's state, with its timers: a window, the records of
// one instant, or all that a function keeps.
type Slot[K comparable, V any] struct {
	// ID may be changed only to one that keeps the order of the key's slots.
	ID          int64
	Value       V
	left, right *Slot[K, V]
	cell        *Cell[K, V] // nil once removed
	next        *Slot[K, V] // what After last returned; it may have been reused since
	timers      timers.Set[*Slot[K, V]]
}

// Key is whose slot it is.
func (s *Slot[K, V]) Key() K { return s.cell.Key }

// HasTimers reports whether a timer of the slot is pending.
func (s *Slot[K, V]) HasTimers() bool { return !s.timers.Empty() }

// minSweep is the number of keys below which empty ones are kept, since most
// come back in the next window.
const minSweep = 4096

// Store is one subtask's keyed state.
type Store[K comparable, V any] struct {
	// OnTimer runs a timer, which is no longer set.
	OnTimer func(slot *Slot[K, V], d timers.Domain, at int64)
	// Expired, if set, finds slots that may be forgotten when memory is swept.
	Expired func(slot *Slot[K, V]) bool
	// Finite says that chains of timers end, even under the final watermark.
	Finite bool

	subtask *flow.Subtask
	group   *Group[K, V]
	index   index[K, V]
	cells   []*Cell[K, V] // by serial
	spare   grow.Pool[Cell[K, V]]
	slots   grow.Pool[Slot[K, V]]
	timers  timers.Service[*Slot[K, V]]
	clocked bool // the runtime knows of the processing-time timers
	ending  bool // batch mode is firing a key's timers
}

// Cell returns the key's cell, which is valid until the next call for a new key.
func (st *Store[K, V]) Cell(key K) *Cell[K, V] { return st.find(key, true) }

// Existing is Cell, but nil for a key that the store does not know.
func (st *Store[K, V]) Existing(key K) *Cell[K, V] { return st.find(key, false) }

func (st *Store[K, V]) add(key K, hash uint64) *Cell[K, V] {
	checkKey(st.subtask.Node, key)
	if size := len(st.index.table); len(st.cells) >= capacity(size) {
		if len(st.cells) >= minSweep {
			st.sweep()
		}
		for 2*len(st.cells) > capacity(size) {
			size *= 2
		}
		st.index.rebuild(st.cells, size)
	}
	st.group.serial++
	c := st.spare.Get()
	*c = Cell[K, V]{Key: key, hash: hash, serial: st.group.serial}
	st.index.add(c)
	st.cells = grow.Append(st.cells, c)
	return c
}

func checkKey[K comparable](n *flow.Node, key K) {
	if same := key; same != key {
		n.Runtime.Mistake("the key %s is not equal to itself, as it holds a NaN, so its state could never be found again; key by an integer or a string", show.Brief(key))
	}
}

// sweep forgets keys without state, at a cost that the new keys since the last
// sweep have paid for.
func (st *Store[K, V]) sweep() {
	kept := st.cells[:0]
	for _, c := range st.cells {
		if c.root != nil && st.Expired != nil && st.Expired(c.root) {
			st.Remove(c.root)
		}
		if c.root != nil {
			kept = append(kept, c)
			continue
		}
		*c = Cell[K, V]{}
		st.spare.Put(c)
	}
	st.cells = kept
}

// Slot returns the cell's slot with this ID, and whether it is new. A new slot
// may have the Value of one that was removed, so that its buffers are reused.
func (st *Store[K, V]) Slot(c *Cell[K, V], id int64) (slot *Slot[K, V], created bool) {
	if c.root != nil && c.root.ID == id {
		return c.root, false
	}
	return st.findOrInsert(c, id)
}

// After is Slot for a walk that goes through a key's slots in the same order
// again and again, as through sliding windows. previous is the last it met.
func (st *Store[K, V]) After(previous *Slot[K, V], id int64) (slot *Slot[K, V], created bool) {
	if slot = previous.next; slot == nil || slot.ID != id || slot.cell != previous.cell {
		slot, created = st.findOrInsert(previous.cell, id)
		previous.next = slot
	}
	return slot, created
}

func (st *Store[K, V]) findOrInsert(c *Cell[K, V], id int64) (*Slot[K, V], bool) {
	if c.root != nil {
		if c.root = splay(c.root, id); c.root.ID == id {
			return c.root, false
		}
	}
	slot := st.slots.Get()
	slot.ID, slot.cell, slot.timers.Owner = id, c, slot
	c.insert(slot)
	return slot, true
}

// Remove deletes a slot and its timers. The caller has cleared what the slot's
// Value must not pass on.
func (st *Store[K, V]) Remove(slot *Slot[K, V]) {
	st.DeleteTimers(slot)
	slot.cell.remove(slot)
	slot.cell = nil
	st.slots.Put(slot)
}
