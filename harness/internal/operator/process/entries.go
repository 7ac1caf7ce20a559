package process

import (
	"reflect"
	"sort"

	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// named is one of an operator's named states. Whatever its kind, each key has a list of
// entries in it: a value is a list of at most one, and a map has an index into its list.
type named struct {
	declaration
	op     *Operator
	access Access // the user's functions'
	used   bool   // by one of them

	// These are columns. values is a [][]V, and indexes a []map[K]int if the state is a map.
	values, indexes reflect.Value
	ledgers         []ledger
	position        int // that of the last entry added, where reflection reads it without allocating

	// stored has, in a run that is watched, copies of the entries that the call under way
	// has read or written, by position.
	stored map[int]any
}

// ledger is what the operator knows of one key's entries. A deleted one leaves a gap, to
// which a map's index may still point, until there are enough to be worth closing.
type ledger struct {
	touched []int64 // for each entry the clock's time, or deleted
	count   int     // of the entries that are not deleted, though some may have expired
	// touches is the order in which entries expire, if they do. An entry that was touched
	// again is in it again.
	touches []touch
}

type touch struct {
	position int
	at       int64
}

const deleted = millis.None

// few is how many gaps, or how much spare room, a list may have whatever its length.
const few = 32

func (s *named) list(slot keyed.Slot) reflect.Value  { return s.values.Index(int(slot)) }
func (s *named) index(slot keyed.Slot) reflect.Value { return s.indexes.Index(int(slot)) }

// count deletes the key's entries that have expired, and returns how many are left.
func (s *named) count(slot keyed.Slot) int {
	l := &s.ledgers[slot]
	if s.timeToLive == 0 {
		return l.count
	}
	if s.inherited { // the new job may yet give it a longer time to live, so nothing is deleted
		return s.alive(l)
	}
	if len(l.touches) < l.count { // an upgrade has added the time to live
		l.sortTouches()
	}
	for len(l.touches) > 0 && s.expired(l.touches[0].at, s.op.Node.Runtime.Now()) {
		first := l.touches[0]
		if l.touches = l.touches[1:]; l.touched[first.position] == first.at {
			s.delete(slot, first.position)
		}
	}
	return l.count
}

func (s *named) alive(l *ledger) (n int) {
	for _, at := range l.touched {
		if at != deleted && !s.expired(at, s.op.Node.Runtime.Now()) {
			n++
		}
	}
	return n
}

func (l *ledger) sortTouches() {
	l.touches = l.touches[:0]
	for position, at := range l.touched {
		if at != deleted {
			l.touches = append(l.touches, touch{position, at})
		}
	}
	sort.Slice(l.touches, func(a, b int) bool { return l.touches[a].at < l.touches[b].at })
}

// touch starts an entry's time to live anew.
func (s *named) touch(slot keyed.Slot, position int) {
	l, now := &s.ledgers[slot], s.op.Node.Runtime.Now()
	if l.touched[position] == now {
		return
	}
	switch l.touched[position] = now; {
	case s.timeToLive == 0:
		l.touches = nil
	case len(l.touches) > 2*l.count+few:
		l.sortTouches()
	default:
		l.touches = append(l.touches, touch{position, now})
	}
}

// compact closes the gaps.
func (s *named) compact(slot keyed.Slot) {
	l, list := &s.ledgers[slot], s.list(slot)
	if len(l.touched) == l.count {
		return
	}
	moved, next := make([]int, len(l.touched)), 0 // the new position of each entry, or -1
	for i, touched := range l.touched {
		if moved[i] = -1; touched != deleted {
			list.Index(next).Set(list.Index(i))
			moved[i], l.touched[next] = next, touched
			next++
		}
	}
	list.Slice(next, list.Len()).Clear()
	list.SetLen(next)
	if l.touched = l.touched[:next]; l.touches != nil {
		l.sortTouches()
	}
	if s.kind == Map {
		index := s.index(slot)
		s.eachKey(slot, func(key, position reflect.Value) {
			if position.SetInt(int64(moved[position.Int()])); position.Int() < 0 {
				position = reflect.Value{}
			}
			index.SetMapIndex(key, position)
		})
	}
	s.moveStored(slot, moved)
}

// eachKey visits the keys of a map, in no fixed order.
func (s *named) eachKey(slot keyed.Slot, visit func(key, position reflect.Value)) {
	key, position := reflect.New(s.keyType).Elem(), reflect.ValueOf(new(int)).Elem()
	for i := s.index(slot).MapRange(); i.Next(); {
		key.SetIterKey(i)
		position.SetIterValue(i)
		visit(key, position)
	}
}

// clear empties a key's list. The next to use the slot takes over its room, if that is little.
func (s *named) clear(slot keyed.Slot) {
	l, list := &s.ledgers[slot], s.list(slot)
	if cap(l.touched) > few {
		if *l = (ledger{}); s.kind == Map {
			s.index(slot).SetZero()
		}
		list.SetZero()
	} else {
		if *l = (ledger{touched: l.touched[:0], touches: l.touches[:0]}); s.kind == Map {
			s.index(slot).Clear()
		}
		list.Clear()
		list.SetLen(0)
	}
	if slot == s.op.slot {
		s.stored = nil
	}
}

// find returns the position of a value, or of a map's entry for key. It is -1 if there is none.
func (s *named) find(slot keyed.Slot, key reflect.Value) int {
	if count := s.count(slot); count == 0 || s.kind == Value {
		return count - 1
	}
	if found := s.index(slot).MapIndex(key); found.IsValid() && s.ledgers[slot].touched[found.Int()] != deleted {
		return int(found.Int())
	}
	return -1
}

// delete removes an entry, and may move the others.
func (s *named) delete(slot keyed.Slot, position int) {
	l := &s.ledgers[slot]
	if l.count--; l.count == 0 {
		s.clear(slot)
		return
	}
	if s.list(slot).Index(position).SetZero(); slot == s.op.slot {
		delete(s.stored, position)
	}
	if l.touched[position] = deleted; len(l.touched) > 2*l.count+few {
		s.compact(slot)
	}
}

// add appends an entry, which write must then fill, and returns its position. Only a map uses key.
func (s *named) add(slot keyed.Slot, key reflect.Value) int {
	l, list := &s.ledgers[slot], s.list(slot)
	s.position = len(l.touched)
	if s.kind == Map {
		if !key.Equal(key) { //nolint:gocritic // A NaN is not equal to itself.
			s.op.Node.Runtime.Mistake("the key %s of the state %q is not equal to itself, as it holds a NaN, so its entry could never be found again; key by an integer or a string", show.Brief(key.Interface()), s.name)
		}
		index := s.index(slot)
		if index.IsNil() {
			index.Set(reflect.MakeMap(index.Type()))
		}
		index.SetMapIndex(key, reflect.ValueOf(&s.position).Elem())
	}
	list.Grow(1)
	list.SetLen(s.position + 1)
	l.touched = append(l.touched, deleted)
	l.count++
	s.op.untilSweep--
	return s.position
}

func (s *named) write(slot keyed.Slot, position int, value reflect.Value) {
	s.list(slot).Index(position).Set(value)
	s.touch(slot, position)
	s.watch(slot, position)
}

// read follows a function's read of an entry.
func (s *named) read(slot keyed.Slot, position int) {
	if s.refreshOnRead {
		s.touch(slot, position)
	}
	if s.stored[position] == nil {
		s.watch(slot, position)
	}
}
