package keyed

import (
	"hash/maphash"
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/deepcopy"
	"github.com/streamtest/streamtest/internal/show"
)

// Key is the number by which an operator knows one of the user's keys. 0 is no key.
type Key int32

// lookup stands in for a record, to find the Key of a *K that no record has brought.
type lookup struct {
	key any
	add bool
}

// finder is the Taker that only wants the key.
type finder struct{ key Key }

func (f *finder) OnRecord(_ int, key Key, _ any, _ int64) { f.key = key }

// bucket is a place in the table of keys, which is probed linearly. It needs no deletion,
// since a sweep rebuilds it, and its order never shows.
type bucket struct {
	hash uint32
	key  Key
}

// cell is what the store knows of one key.
type cell struct {
	root Slot // of the tree of its slots
	// ordinal deals keys out to subtasks in the order first routed, from 1.
	ordinal int32
	// serial orders keys by when they last went from having no slot to having one.
	// It is 0 for a number that no key has.
	serial uint64
}

// minSweep is the number of keys below which those without state are kept, since
// most come back in the next window.
const minSweep = 4096

// keys numbers the keys of one operator.
type keys struct {
	// Keys is a []K with the user's key for each Key. It is replaced as it grows.
	Keys any

	stream   *Stream
	find     flow.Emit // into found
	found    finder
	seed     maphash.Seed
	table    []bucket
	cells    []cell
	freeKeys []Key
	sweepAt  int
	serial   uint64
	ordinals int32
	boxed    bool // a copy of a key may differ from it
}

// KeyedLike makes the store one for the keys of a stream. Records must keep the identity
// of any pointers in a key, so the harness does not copy those types.
func (s *Store) KeyedLike(stream *Stream) {
	s.stream, s.seed, s.sweepAt = stream, maphash.MakeSeed(), minSweep
	s.growKeys()
	s.cells = s.cells[:1]
	if copier, t := &s.Node.Runtime.Copier, s.KeyType(); !deepcopy.Flat(t) {
		copier.ShareKey(t)
		s.boxed = !copier.Flat(t)
	}
}

// KeyType is K.
func (s *Store) KeyType() reflect.Type { return reflect.TypeOf(s.stream.key).Elem() }

// Value returns the user's key.
func (s *Store) Value(key Key) reflect.Value { return reflect.ValueOf(s.Keys).Index(int(key)) }

// Find returns the Key of one of the user's keys, if the store knows it.
func (s *Store) Find(k reflect.Value) (Key, bool) {
	key := s.look(lookup{pointerTo(k), false})
	return key, key != 0
}

// Intern is Find, but adds a key that is new.
func (s *Store) Intern(k reflect.Value) Key { return s.look(lookup{pointerTo(k), true}) }

func (s *Store) look(l lookup) Key {
	if s.find == nil {
		// A lookup may come during a call of the real node, which it must not end.
		s.find = s.stream.port(&door{Store: s, node: &flow.Node{}, taker: &s.found})
	}
	s.find(l, flow.Stamp{})
	return s.found.key
}

func pointerTo(v reflect.Value) any {
	if !v.CanAddr() {
		p := reflect.New(v.Type())
		p.Elem().Set(v)
		return p.Interface()
	}
	return v.Addr().Interface()
}

// newKey returns a free number, or 0 for a lookup that adds none. A Key without slots is valid until the next call.
func (s *Store) newKey(hash uint32, record any) (key Key) {
	if l, ok := record.(lookup); ok && !l.add {
		return 0
	}
	if len(s.freeKeys) == 0 && len(s.cells) >= s.sweepAt && s.ordinals == 0 && !s.Node.Runtime.Batch {
		s.sweep()
	}
	if last := len(s.freeKeys) - 1; last >= 0 {
		key, s.freeKeys = s.freeKeys[last], s.freeKeys[:last]
	} else {
		if key = Key(len(s.cells)); len(s.cells) == cap(s.cells) {
			s.growKeys()
		}
		s.cells = s.cells[:key+1]
	}
	s.place(bucket{hash, key})
	s.Renew(key)
	return key
}

func (s *Store) growKeys() {
	size := max(2*len(s.cells), 8)
	list := reflect.MakeSlice(reflect.SliceOf(s.KeyType()), size, size)
	if s.Keys != nil {
		reflect.Copy(list, reflect.ValueOf(s.Keys))
	}
	s.Keys, s.cells = list.Interface(), append(make([]cell, 0, size), s.cells...)
	// A table of middling size is kept sparse, where a probe that misses costs more than the memory.
	if size > 8 && size <= 1<<13 {
		size *= 4
	}
	s.rehash(2 * size)
}

// rehash moves the keys that are in use to a table of this size, a power of two.
func (s *Store) rehash(size int) {
	old := s.table
	s.table = make([]bucket, size)
	for _, e := range old {
		if e.key != 0 && (len(s.freeKeys) == 0 || s.cells[e.key].serial != 0) {
			s.place(e)
		}
	}
}

func (s *Store) place(e bucket) {
	i, mask := e.hash, uint32(len(s.table)-1)
	for s.table[i&mask].key != 0 {
		i++
	}
	s.table[i&mask] = e
}

// Renew moves a key to the end of the order in which keys are listed.
func (s *Store) Renew(key Key) {
	s.serial++
	s.cells[key].serial = s.serial
}

// checkKey refuses a new key that the next record could not have too.
func (s *Store) checkKey(key Key, selfEqual bool) {
	if selfEqual && !s.boxed {
		return
	}
	rt, k := s.Node.Runtime, s.Value(key)
	if !selfEqual {
		rt.Mistake("the key %s is not equal to itself, as it holds a NaN, so its state could never be found again; key by an integer or a string", show.Brief(k.Interface()))
	}
	if !k.Equal(reflect.ValueOf(rt.Clone(k.Addr().Interface())).Elem()) {
		rt.Mistake("the key %s holds a pointer in an interface, and each record has its own copy of what that points to; key by a value, or name the pointer's type in harness.Shared", show.Brief(k.Interface()))
	}
}

// sweep forgets keys without state, at a cost that the new keys since the last
// sweep have paid for.
func (s *Store) sweep() {
	for key := 1; key < len(s.cells); key++ {
		c := &s.cells[key]
		if c.root == 0 {
			c.serial, s.freeKeys = 0, append(s.freeKeys, Key(key))
		}
	}
	s.rehash(len(s.table))
	s.sweepAt = max(minSweep, 2*(len(s.cells)-len(s.freeKeys)))
}

// SubtaskOf returns the subtask that holds a key. Keys are dealt out in the order
// first seen, which no hash seed changes, so with several subtasks none is forgotten.
func (s *Store) SubtaskOf(key Key) int {
	if len(s.tasks) == 1 {
		return 0
	}
	c := &s.cells[key]
	if c.ordinal == 0 {
		s.ordinals++
		c.ordinal = s.ordinals
	}
	return int(uint32(c.ordinal-1) % uint32(len(s.tasks)))
}
