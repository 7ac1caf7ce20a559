package process

import (
	"reflect"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/internal/deepcopy"
)

// broadcast is a map that every subtask keeps a copy of, and the input that changes it.
type broadcast struct {
	*Operator
	input
	maps reflect.Value // a slice with one for each subtask
	lent any           // in a run that is watched, a copy of the map that a keyed function has
}

// Broadcast adds an input whose records reach every subtask. maps points to a slice of
// maps, in which update changes that of the subtask that is running.
func (o *Operator) Broadcast(from *flow.Stream, maps any, update func(rule any) error) {
	o.broadcast = &broadcast{Operator: o, input: input{o.Node.Inlet(from, flow.Broadcast{}), update}, maps: reflect.ValueOf(maps).Elem()}
}

func (b *broadcast) open(subtasks []*flow.Subtask) {
	b.maps.Set(reflect.MakeSlice(b.maps.Type(), len(subtasks), len(subtasks)))
	for _, s := range subtasks {
		b.maps.Index(s.Index).Set(reflect.MakeMap(b.maps.Type().Elem()))
		b.Bind(s, func(rule any, stamp flow.Stamp) {
			b.Unkeyed(s.Index, rule)
			b.call(b.Node, rule, flow.Stamp{At: stamp.At})
			b.Node.End()
		})
	}
}

// EachKey calls visit, during the call for a rule, as if for a record of each key that has
// state in the subtask that is running.
func (o *Operator) EachKey(visit func()) {
	o.Outputs.checkCall()
	if o.slot != 0 {
		o.Node.Runtime.Mistake("EachKey works only in onRule itself, not within another call for a key")
	}
	for _, slot := range slices.Collect(o.Slots) {
		// An earlier visit may have removed the slot of a named timer, which holds nothing.
		if o.Holds(slot) && o.SubtaskOf(o.KeyOf(slot)) == o.Node.Subtask {
			o.slot = slot
			visit()
			o.slot = 0
			o.checkStored(slot)
			o.release(slot)
		}
	}
}

func (b *broadcast) current() any { return b.maps.Index(b.Node.Subtask).Addr().Interface() }

// lend precedes a keyed function, which must not change the map, and reclaim follows it.
func (b *broadcast) lend() {
	if b.Node.Runtime.Watching() {
		b.lent = b.copyOf(b.current())
	}
}

func (b *broadcast) reclaim() {
	if b.lent != nil && !deepcopy.Same(b.current(), b.lent) {
		b.Node.Runtime.Mistake("the broadcast map was changed outside onRule, so subtasks would disagree about it; keep such data in the key's state")
	}
}

// save returns a function that makes a fresh copy of the maps as they are now.
func (b *broadcast) save() func() reflect.Value {
	return keyed.SaveState(b.Node, b.maps, reflect.Value{}, func(int) string { return "the broadcast state" })
}

// load deals the saved maps out to the subtasks in turn, as Flink does.
func (b *broadcast) load(saved func() reflect.Value) {
	var fresh reflect.Value
	for i, next := 0, 0; i < b.maps.Len(); i, next = i+1, next+1 {
		if i == 0 || next == fresh.Len() {
			fresh, next = saved(), 0
		}
		b.maps.Index(i).Set(fresh.Index(next))
	}
}
