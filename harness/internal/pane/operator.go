// Package pane is the one window operator. A Fold makes it a list, reduce or
// aggregate window, a coGroup or a window join.
package pane

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
)

// content is one key's window. Its slot's ID is the window's start.
type content[A any] struct {
	acc     A     `checkpoint:"inline"`
	last    int64 // the last instant, end - 1
	records int   // in acc
	unseen  int   // of those, how many no firing has had
	firings int
	trigger windowing.State `checkpoint:"inline"`
}

// Ends is an operator's outputs and what a test may ask it, whatever its accumulator.
type Ends[K comparable, L, R, O any] struct {
	flow.Operator
	Out       flow.Outlet[O]
	LateLeft  flow.Outlet[L]
	LateRight flow.Outlet[R]
	Windows   interface{ Windows() []window.Open[K] }
}

type operator[K comparable, L, R, A, O any] struct {
	Ends[K, L, R, O]
	keyed.Router[K]
	spec   windowing.Spec
	fold   Fold[K, L, R, A, O]
	left   keyed.Inlet[K, L]
	right  keyed.Inlet[K, R]
	panes  keyed.Group[K, content[A]]
	missed flow.Sample[window.Open[K]] // closed with records that no firing had
}

// New returns the operator of n. right is zero if there is only one input.
func New[K comparable, L, R, A, O any](n *flow.Node, spec windowing.Spec, left keyed.Stream[K, L], right keyed.Stream[K, R], fold Fold[K, L, R, A, O]) *Ends[K, L, R, O] {
	if spec.Keep > 0 {
		return assemble(n, spec, left, right, evicting(fold, spec.Keep))
	}
	return assemble(n, spec, left, right, fold)
}

func assemble[K comparable, L, R, A, O any](n *flow.Node, spec windowing.Spec, left keyed.Stream[K, L], right keyed.Stream[K, R], fold Fold[K, L, R, A, O]) *Ends[K, L, R, O] {
	o := &operator[K, L, R, A, O]{Router: keyed.Router[K]{Node: n}, spec: spec, fold: fold}
	o.Operator, o.Ends.Windows = o, o
	o.left.Init(&o.Router, left)
	o.Out.Init(n, "")
	o.LateLeft.Init(n, "late output")
	if right.Key != nil {
		o.right.Init(&o.Router, right)
		o.LateLeft.Init(n, "left late output")
		o.LateRight.Init(n, "right late output")
	}
	return &o.Ends
}

// UnitesInputs tells the runtime that, as in Flink, the two inputs are merged as
// a union is.
func (o *operator[K, L, R, A, O]) UnitesInputs() {}

// Open implements flow.Operator.
func (o *operator[K, L, R, A, O]) Open(subtasks []*flow.Subtask) {
	o.panes.Open(subtasks)
	for _, s := range subtasks {
		t := newTask(o, s)
		o.Drive(s, t.store)
		bind(t, &o.left, &o.LateLeft, o.fold.AddLeft)
		if o.right.Key != nil {
			bind(t, &o.right, &o.LateRight, o.fold.AddRight)
		}
	}
}

// Save implements flow.Saver.
func (o *operator[K, L, R, A, O]) Save() func() {
	restore, missed := o.panes.Save(o.Subtask), o.missed
	return func() {
		restore()
		o.missed = missed
	}
}
