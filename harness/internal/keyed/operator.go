package keyed

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/show"
)

// Logic is what makes one kind of keyed operator.
type Logic interface {
	Taker
	Alarm
	Adopter
}

// Operator is embedded by each keyed operator, and makes it a flow.Operator with
// subtasks, timers, batch mode, checkpoints and rescaling.
type Operator struct {
	Store
	// Came is what has come to an operator that joins its inputs.
	Came why.Join

	logic   Logic
	inputs  []input
	both    [2]input  // saves a small test an allocation
	sorters []*sorter // for each subtask, in batch mode
	presets []func()
}

type input struct {
	*Stream
	inlet *flow.Inlet
	find  flow.Emit // into found, once there are several subtasks
}

// Init gives the operator, which must not move afterwards, its node and keyed inputs.
func (o *Operator) Init(n *flow.Node, logic Logic, from ...*Stream) {
	o.Node, o.logic, o.Alarm, n.Describe = n, logic, logic, o.describe
	o.KeyedLike(from[0])
	o.inputs = o.both[:len(from)]
	for i, in := range from {
		o.inputs[i] = input{Stream: in, inlet: n.Inlet(in.Source(), o)}
	}
}

// Route implements flow.Router.
func (o *Operator) Route(input int, record any) int {
	in := &o.inputs[input]
	if in.find == nil {
		in.find = in.port(&door{Store: &o.Store, node: o.Node, taker: &o.found, index: input})
	}
	in.find(record, flow.Stamp{})
	return o.SubtaskOf(o.found.key)
}

// Open implements flow.Operator.
func (o *Operator) Open(subtasks []*flow.Subtask) {
	o.Store.Open(subtasks)
	onSignal := o.onSignal
	for _, s := range subtasks {
		s.OnSignal = onSignal
		var taker Taker = o.logic
		if o.Node.Runtime.Batch {
			o.sorters = append(o.sorters, &sorter{operator: o, task: &o.tasks[s.Index]})
			taker = o.sorters[s.Index]
		}
		for i, in := range o.inputs {
			in.inlet.Bind(s, in.port(&door{&o.Store, o.Node, taker, i, s.Index, 1}))
		}
	}
	for _, preset := range o.presets {
		preset()
	}
	o.presets = nil
}

// Save implements flow.Operator.
func (o *Operator) Save() func() {
	restore, came := o.Store.Save(), o.Came
	return func() {
		restore()
		o.Came = came
	}
}

// onSignal has a watermark fire the subtask's timers before it moves on.
func (o *Operator) onSignal(signal valve.Signal) {
	t := &o.tasks[o.Node.Subtask]
	if signal.Kind == valve.Watermark {
		if o.sorters != nil {
			o.sorters[o.Node.Subtask].release()
		}
		t.fireAll(timers.Event, signal.At)
	}
	t.subtask.Forward(signal)
}

// Unkeyed is Node.Begin for a record from an input of the operator's own, without a key.
func (o *Operator) Unkeyed(subtask int, record any) {
	o.input = -1
	o.Node.Begin(subtask, record)
}

// Resume has a failure name a record that the operator has held, in place of the timer that is running.
func (o *Operator) Resume(input int, record any) {
	o.input = input
	o.Node.Begin(o.Node.Subtask, record)
}

// describe names the record and, unless it is the key function that fails, its key.
func (o *Operator) describe(record any) (doing string) {
	doing = o.Describe(record)
	if _, timer := record.(*firing); timer || o.input < 0 {
		return doing
	}
	defer func() { _ = recover() }() // the key function's second panic
	key := reflect.ValueOf(o.inputs[o.input].keyOf).Call([]reflect.Value{reflect.ValueOf(record).Elem()})[0]
	return why.Key(key.Interface()) + ", " + doing
}

// Explain implements flow.Operator, with the records that batch mode has yet to release.
func (o *Operator) Explain(r *why.Report) {
	held := 0
	for _, s := range o.sorters {
		held += len(s.entries)
	}
	if held > 0 {
		r.Section("holds %s until all its inputs have ended, as it runs in batch mode", show.Count(held, "record"))
		r.Line("close them, or call Finish")
	}
}
