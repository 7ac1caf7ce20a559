// Package pardo is the operator that runs a DoFn. It does what Beam leaves to a
// runner: it cuts bundles, keeps state and timers, and holds the watermark back.
package pardo

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"github.com/streamtest/streamtest/harness/beamtest/internal/sdk"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
)

// Operator runs one DoFn. A mistake in setting it up is its Node's Problem.
type Operator struct {
	Node *flow.Node

	dofn     any
	program  *sdk.Program
	lateness int64
	input    shape
	inlet    *flow.Inlet
	outputs  []*output // nil where nothing has asked for one
	late     *flow.Outlet
	// subtaskOf deals encoded keys out in the order first seen. It outlives a crash.
	subtaskOf map[string]int
	buffer    bytes.Buffer

	// The rest is made anew by Open.
	tasks     []*task
	store     store
	out       downstream
	clock     clock
	discarded []int // for each output
	finishing bool
}

// output is one of the DoFn's that the test has taken.
type output struct {
	shape
	*flow.Outlet
	record any // reused for each element
}

// New adds the operator of n, which runs dofn on a stream.
func New(n *flow.Node, from *flow.Stream, dofn any) *Operator {
	o := &Operator{Node: n, dofn: dofn, input: shapeOf(from.Type()), subtaskOf: map[string]int{}}
	o.compile(window.NewGlobalWindows())
	if n.Problem != nil {
		return o
	}
	var route flow.Router
	if o.program.Stateful {
		route = o
		if n.Runtime.Batch {
			n.Check(errors.New("a DoFn with state or timers is not supported in batch mode; drop the Batch option"))
		}
	}
	o.inlet, o.late = n.Inlet(from, route), n.Outlet(from.Type(), "late records")
	o.outputs = make([]*output, len(o.program.Outputs))
	n.Rest, n.Finish, n.Close = o.rest, o.finish, o.close
	n.Add(o)
	return o
}

func (o *Operator) compile(windows *window.Fn) {
	program, err := sdk.Compile(o.dofn, o.input.parts(), windows)
	if o.Node.Check(err); err == nil {
		o.program = program
	}
}

// InWindows puts the DoFn's elements in windows, which are kept for lateness after their end.
func (o *Operator) InWindows(windows *window.Fn, lateness time.Duration) {
	ms, err := millis.Whole("the allowed lateness", lateness, 0)
	if o.Node.SetUp("InWindows", err) {
		o.lateness = ms
		o.compile(windows)
	}
}

// Output returns the stream of one of the DoFn's outputs, as records of type t.
// It is nil after a mistake.
func (o *Operator) Output(index int, t reflect.Type) *flow.Stream {
	n := o.Node
	if n.Check(n.Unstarted("taking its outputs")); n.Problem != nil {
		return nil
	}
	if len(o.outputs) == 0 {
		n.Check(fmt.Errorf("%s has no output; add it with ParDo0", o.program.Name))
		return nil
	}
	if index < 0 || index >= len(o.outputs) {
		n.Check(fmt.Errorf("%s has no output %d; its outputs are numbered from 0 to %d", o.program.Name, index, len(o.outputs)-1))
		return nil
	}
	s := shapeOf(t)
	if want := o.program.Outputs[index].Types(); !slices.Equal(s.parts(), want) {
		n.Check(fmt.Errorf("output %d of %s is of type %s, not %s", index, o.program.Name, typeName(want), typeName(s.parts())))
		return nil
	}
	if o.outputs[index] == nil {
		side := ""
		if index > 0 {
			side = fmt.Sprint("output ", index)
		}
		o.outputs[index] = &output{s, n.Outlet(t, side), reflect.New(t).Interface()}
	}
	return o.outputs[index].Stream()
}

// RefuseOutputs notes the mistake of a DoFn that has any.
func (o *Operator) RefuseOutputs() {
	if len(o.outputs) > 0 {
		o.Node.Check(fmt.Errorf("%s has an output; add it with ParDo[%s]", o.program.Name, typeName(o.program.Outputs[0].Types())))
	}
}

// Open implements flow.Operator.
func (o *Operator) Open(subtasks []*flow.Subtask) {
	o.tasks, o.store, o.finishing = nil, store{cells: map[place]*cell{}}, false
	o.out, o.discarded = downstream{watermark: millis.None}, make([]int, len(o.outputs))
	if o.program.Clocked {
		o.clock.start(o.Node.Runtime)
	}
	for _, s := range subtasks {
		t := &task{operator: o, subtask: s}
		o.tasks = append(o.tasks, t)
		o.inlet.Bind(s, t.take)
		s.OnSignal = t.signal
		if o.program.Clocked {
			o.Node.Runtime.AddClocked(t)
		}
	}
}

// Route implements flow.Router.
func (o *Operator) Route(_ int, record any) int {
	o.Node.Begin(0, record)
	_, key := o.encode(record)
	o.Node.End()
	return o.taskOf(key).subtask.Index
}

func (o *Operator) taskOf(key string) *task {
	if len(o.tasks) == 1 {
		return o.tasks[0]
	}
	ordinal, ok := o.subtaskOf[key]
	if !ok {
		ordinal = len(o.subtaskOf)
		o.subtaskOf[key] = ordinal
	}
	return o.tasks[ordinal%len(o.tasks)]
}

// rest ends the bundles that a step has filled.
func (o *Operator) rest() (ran bool) {
	for _, t := range o.tasks {
		if len(t.bundle) > 0 {
			t.endBundle()
			ran = true
		}
	}
	return ran
}

// finish lets the processing-time timers fire once the input has ended. Beam
// does not end a pipeline before they have.
func (o *Operator) finish() {
	o.finishing = true
	for _, t := range o.tasks {
		t.fireDue()
	}
	o.release()
}

// close tears each instance down, unless a crash has taken its worker away.
func (o *Operator) close(why flow.Ending) {
	defer o.clock.stop()
	var failed error
	for _, t := range o.tasks {
		if t.worker != nil && why != flow.Crashed {
			failed = errors.Join(failed, o.clock.at(o.Node.Runtime.Time(), t.worker.Close))
		}
		t.worker, t.bundle = nil, nil
	}
	if failed != nil && !o.Node.Runtime.Broken {
		o.Node.Blame("in Teardown")
		o.Node.Runtime.Fail(failed)
	}
}

func domainOf(t sdk.Timer) timers.Domain {
	if t.Clocked {
		return timers.Processing
	}
	return timers.Event
}
