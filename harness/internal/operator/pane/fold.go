package pane

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
)

// Fold is what makes one kind of window operator: how the records of each input go
// into an accumulator, and what comes out of that.
type Fold struct {
	// Accumulators has a column for each input.
	Accumulators [2]any
	// Adds has a function for each input. first says that the accumulator is empty,
	// whatever it still holds.
	Adds [2]func(slot keyed.Slot, record any, first bool)
	// Lists says that each accumulator is a slice of its input's records.
	Lists bool
	// NeedsRecords says that an empty accumulator has no result.
	NeedsRecords bool
	// Merge adds a later session's accumulator to an earlier one's. Neither is empty.
	// Lists need none.
	Merge func(into, later keyed.Slot)
	// Result offers the results of Operator.Firing to Operator.Out.
	Result func()
}

// List makes an input's accumulator a list of its records. It returns the function
// that gives Result those records, in a slice that the user may keep or change.
//
//go:noinline
func List[T any](o *Operator, input int) func() []T {
	l := new(struct {
		lists [][]T
		spare []T // the rest of the array from which slices are cut
	})
	o.Lists, o.Accumulators[input] = true, &l.lists
	o.Adds[input] = func(slot keyed.Slot, record any, first bool) {
		list := &l.lists[slot]
		if cap(*list) == 0 {
			*list = cut(o, &l.spare, 1)
		}
		if first {
			*list = (*list)[:0]
		}
		*list = append(*list, *record.(*T))
	}
	return func() (records []T) {
		if n := o.Firing.Held[input]; n > 0 {
			records = cut(o, &l.spare, n)
			copy(records, l.lists[o.Firing.Slot])
		}
		return records
	}
}

// cut takes n elements off the front of an array, which it replaces if that is too short.
//
//go:noinline
func cut[T any](o *Operator, spare *[]T, n int) (part []T) {
	if len(*spare) < n {
		*spare = make([]T, max(o.room(n), 8))
	}
	part, *spare = (*spare)[:n:n], (*spare)[n:]
	return part
}

// room is the size of the array from which the next slices for the user are cut. It grows
// with the run, so a small test allocates little and a large one seldom.
func (o *Operator) room(n int) int { return max(n, min(o.Node.Took, 512)) }

// maxReused is the longest list whose array a later window takes over.
const maxReused = 4096

// purge empties a window, and lets go of what a later one should not keep alive.
func (o *Operator) purge(slot keyed.Slot) {
	c := &o.contents[slot]
	for input := range c.held {
		if held := c.held[input]; held > 0 && (!o.flat || held > maxReused) {
			keyed.Element(o.Accumulators[input], slot).SetZero()
		}
	}
	if c.held, c.unseen = [2]int{}, 0; o.spec.Keep > 0 {
		o.recents[slot] = nil
	}
}

// merge adds what a later session holds to an earlier one.
func (o *Operator) merge(into, later keyed.Slot) {
	for input, held := range o.contents[later].held {
		switch own := o.contents[into].held[input]; {
		case held == 0:
		case own == 0:
			keyed.Swap(o.Accumulators[input], into, later)
		case !o.Lists:
			o.Merge(into, later)
		default:
			// To copy a long list for the sake of a short one could make a run of merges quadratic.
			if held > 2*own+1000 {
				keyed.Swap(o.Accumulators[input], into, later)
			}
			list := keyed.Element(o.Accumulators[input], into)
			list.Set(reflect.AppendSlice(list, keyed.Element(o.Accumulators[input], later)))
		}
		o.contents[into].held[input] += held
	}
}

// lendLists runs Result on lists whose records it may change, and keeps copies of those
// for later firings.
func (o *Operator) lendLists(slot keyed.Slot) {
	var kept [2]any
	for input, held := range o.Firing.Held {
		if held > 0 && o.copies[input] != nil {
			kept[input] = o.Node.Runtime.Clone(keyed.Element(o.Accumulators[input], slot).Addr().Interface())
		}
	}
	o.Result()
	for input, list := range kept {
		if list != nil {
			keyed.Element(o.Accumulators[input], slot).Set(reflect.ValueOf(list).Elem())
		}
	}
}

// recent is a record of a window that keeps only its last few.
type recent struct {
	input  int
	record any `checkpoint:"inline"`
}

// refold evicts a window's older records, and folds the rest anew.
func (o *Operator) refold(slot keyed.Slot) (held [2]int) {
	o.recents[slot] = o.recents[slot][max(0, len(o.recents[slot])-o.spec.Keep):]
	for _, r := range o.recents[slot] {
		o.Adds[r.input](slot, o.own(r.input, r.record), held[r.input] == 0)
		held[r.input]++
	}
	return held
}

// add puts a record in a window. shared says that other windows take it too.
func (o *Operator) add(slot keyed.Slot, input int, record any, first, shared bool) {
	switch {
	case o.spec.Keep > 0:
		o.recents[slot] = append(o.recents[slot], recent{input, flow.Keep(record)})
	case shared:
		o.Adds[input](slot, o.own(input, record), first)
	default:
		o.Adds[input](slot, record, first)
	}
}

// own returns a record that one window may keep or change.
func (o *Operator) own(input int, record any) any {
	if o.copies[input] == nil {
		return record
	}
	o.Node.Runtime.Copy(o.copies[input], record)
	return o.copies[input]
}
