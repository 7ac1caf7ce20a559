// Package process holds the operators that keep one value for each key: the
// user's functions with state and timers, and Reduce.
package process

import (
	"github.com/streamtest/streamtest/harness/internal/deepcopy"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

type state[S any] struct {
	value   S `checkpoint:"inline"`
	has     bool
	touched int64 // the clock's time, for the time to live
}

// Operator runs functions with keyed state S that emit O. Its inputs are added
// with Input and Broadcast. Set-up may change its exported fields until the
// pipeline starts.
type Operator[K comparable, S, O any] struct {
	keyed.Router[K]
	Out flow.Outlet[O]
	// OnTimer makes a subtask's timer function. It may be nil.
	OnTimer       func(t *Task[K, S, O]) func(d timers.Domain, at int64) error
	TimeToLive    int64
	RefreshOnRead bool

	states    keyed.Group[K, state[S]]
	inputs    []func(t *Task[K, S, O])
	sides     []side
	discarded discards
	savers    []func() func()
	presets   []func()
}

// New returns the operator of n.
func New[K comparable, S, O any](n *flow.Node) *Operator[K, S, O] {
	o := &Operator[K, S, O]{Router: keyed.Router[K]{Node: n}}
	o.Out.Init(n, "")
	return o
}

// Input adds a keyed input. build makes a subtask's function for its records.
func Input[K comparable, S, O, T any](o *Operator[K, S, O], from keyed.Stream[K, T], build func(t *Task[K, S, O]) func(T) error) {
	in := &keyed.Inlet[K, T]{}
	in.Init(&o.Router, from)
	o.inputs = append(o.inputs, func(t *Task[K, S, O]) {
		f := build(t)
		in.Bind(t.subtask, func(v T, stamp flow.Stamp) {
			done := false
			defer in.BlameUnless(&done, v)
			o.Node.Took++
			t.slot, _ = t.store.Slot(t.store.Cell(in.Key(v)), 0)
			t.at = stamp.At
			t.leave(f(v))
			done = true
		})
	})
}

// Open implements flow.Operator.
func (o *Operator[K, S, O]) Open(subtasks []*flow.Subtask) {
	o.states.Open(subtasks)
	for _, s := range subtasks {
		t := &Task[K, S, O]{operator: o, subtask: s, store: &o.states.Stores[s.Index], emit: o.Out.Emitter(s)}
		t.node, t.discarded = o.Node, &o.discarded
		for _, side := range o.sides {
			t.sides = append(t.sides, sideEmitter{side.name, side.open(s)})
		}
		o.Drive(s, t.store)
		for _, open := range o.inputs {
			open(t)
		}
		onTimer := func(timers.Domain, int64) error { return nil }
		if o.OnTimer != nil {
			onTimer = o.OnTimer(t)
		}
		t.store.OnTimer = func(slot *keyed.Slot[K, state[S]], d timers.Domain, at int64) {
			t.slot, t.at = slot, at
			if d == timers.Processing {
				t.at = millis.None
			}
			t.leave(onTimer(d, at))
		}
		if o.TimeToLive > 0 {
			t.store.Expired = func(slot *keyed.Slot[K, state[S]]) bool { return !o.alive(&slot.Value) && !slot.HasTimers() }
		}
	}
	for _, preset := range o.presets {
		preset()
	}
	o.presets = nil
}

// alive reports whether there is a state, which it clears if it has expired.
func (o *Operator[K, S, O]) alive(s *state[S]) bool {
	if s.has && o.TimeToLive > 0 && s.touched+o.TimeToLive <= o.Node.Runtime.Now() {
		*s = state[S]{}
	}
	return s.has
}

// Save implements flow.Saver.
func (o *Operator[K, S, O]) Save() func() {
	restores := []func(){o.states.Save(o.Subtask)}
	for _, save := range o.savers {
		restores = append(restores, save())
	}
	return func() {
		for _, restore := range restores {
			restore()
		}
	}
}

// Explain implements flow.Explainer.
func (o *Operator[K, S, O]) Explain(r *flow.Report) {
	o.Router.Explain(r)
	o.states.ExplainTimers(r, o.Node.Runtime.Finished())
	o.discarded.explain(r, o.sides)
	if rt := o.Node.Runtime; o.TimeToLive > 0 && rt.Now() == rt.ClockStart && o.Out.Gave < o.Node.Took {
		r.Section("keeps state with a time to live, and none has expired: that goes by the clock, which only Advance moves")
	}
}

// State reads a key's state without refreshing it.
func (o *Operator[K, S, O]) State(key K) (value S, ok bool) {
	if slot := o.states.Find(key).Recent(); slot != nil && o.alive(&slot.Value) {
		return slot.Value.value, true
	}
	return value, false
}

// Keys lists the keys that have state.
func (o *Operator[K, S, O]) Keys() (keys []K) {
	for slot := range o.states.Slots {
		if o.alive(&slot.Value) {
			keys = append(keys, slot.Key())
		}
	}
	return keys
}

// Timers lists the timers that are set.
func (o *Operator[K, S, O]) Timers() []keyed.Timer[K] { return o.states.Timers() }

// Preset sets a key's state. Before the pipeline starts it does not start it.
func (o *Operator[K, S, O]) Preset(key K, value S) error {
	values := []S{value}
	var spare deepcopy.Spare[S]
	if o.Node.Runtime.LastCheckpoint() > 0 || o.Node.Runtime.Explorer != nil {
		spare = deepcopy.NewSpare(values)
	}
	apply := func() {
		spare.Restore(values)
		store := &o.states.Stores[o.Subtask(key)]
		slot, _ := store.Slot(store.Cell(key), 0)
		slot.Value = state[S]{values[0], true, o.Node.Runtime.Now()}
	}
	if o.Node.Unstarted("") == nil {
		o.presets = append(o.presets, apply)
		return nil
	}
	return o.Node.Amend("SetState", func() string { return "set the state of " + show.Value(key) + " to " + show.Value(value) }, apply)
}
