package keyed

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/show"
)

// Keeper is the logic of an operator that keeps a key's state in the slot with the ID 0.
type Keeper interface {
	// Holds reports whether a slot has any state, and HasValue whether it has the single value.
	Holds(slot Slot) bool
	HasValue(slot Slot) bool
	// Values returns the column of single values.
	Values() any
	// ValueSet follows the setting of a slot's single value.
	ValueSet(slot Slot)
}

// Inspect calls read with the first slot of the key that key points to, if it has one.
func (o *Operator) Inspect(key any, read func(Slot)) {
	o.Node.Runtime.Test().Helper()
	o.Node.Runtime.Inspect(func() {
		if key, known := o.Find(reflect.ValueOf(key).Elem()); known && o.Recent(key) != 0 {
			read(o.AtOrAfter(key, 0))
		}
	})
}

// StateOf copies a Keeper's value for the key that key points to into *state, and reports
// whether there is one.
func (o *Operator) StateOf(key, state any) (ok bool) {
	o.Node.Runtime.Test().Helper()
	keeper := o.logic.(Keeper)
	o.Inspect(key, func(slot Slot) {
		if ok = keeper.HasValue(slot); ok {
			reflect.ValueOf(state).Elem().Set(Element(keeper.Values(), slot))
		}
	})
	return ok
}

// ListKeys appends the keys for which a Keeper has state to the slice that list points to.
func (o *Operator) ListKeys(list any) {
	o.Node.Runtime.Test().Helper()
	o.Node.Runtime.Inspect(func() {
		for slot := range o.Slots {
			if o.logic.(Keeper).Holds(slot) {
				Extend(list).Set(o.Value(o.KeyOf(slot)))
			}
		}
	})
}

// Preset sets a Keeper's value for a key. Both arguments are pointers.
func (o *Operator) Preset(key, value any) {
	rt, keeper := o.Node.Runtime, o.logic.(Keeper)
	rt.T.Helper()
	pristine := rt.Clone(value) // for a replay after a crash, by when the state may have been changed in place
	o.Amend("SetState", key, func() string {
		return "set the state of " + show.Value(flow.Value(key)) + " to " + show.Value(flow.Value(pristine))
	}, func(slot Slot) {
		if value == nil {
			value = rt.Clone(pristine)
		}
		Element(keeper.Values(), slot).Set(reflect.ValueOf(value).Elem())
		keeper.ValueSet(slot)
		value = nil
	})
}

// Amend has the test change the slot with the ID 0 of the key that key points to. Before the
// pipeline starts it does not start it.
func (o *Operator) Amend(verb string, key any, describe func() string, change func(Slot)) {
	o.Node.Runtime.T.Helper()
	apply := func() {
		key := o.Intern(reflect.ValueOf(key).Elem())
		o.Node.Subtask = o.SubtaskOf(key)
		slot, _ := o.Slot(key, 0)
		change(slot)
	}
	if o.Node.Unstarted("") == nil {
		o.presets = append(o.presets, apply)
	} else if err := driver.Of(o.Node.Runtime).Amend(o.Node, verb, describe, apply); err != nil {
		o.Node.Runtime.Report(err)
	}
}
