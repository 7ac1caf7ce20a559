package harness

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/operator/pane"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
)

// Windowed is the Stream of results from windows over records of type T.
type Windowed[K comparable, T, O any] struct {
	stream[O]
	dropping
	op *pane.Operator
}

// Windows lists the windows that have not closed: keys in the order in which they came
// to have one, and each key's by time.
func (w *Windowed[K, T, O]) Windows() (open []window.Open[K]) {
	w.node.Runtime.Test().Helper()
	w.op.ListWindows(&open)
	return open
}

// Late is the records that came after all their windows had closed. If nothing
// takes this stream they are dropped, and logged when the test ends.
func (w *Windowed[K, T, O]) Late() Stream[T] { return (*stream[T])(w.op.Late[0].Stream()) }

// Window calls f each time a key's window fires, with its records in order of
// arrival. f may keep or change values. Results carry the window's last instant.
func Window[K comparable, T, O any](in Keyed[K, T], w window.Spec, f func(p window.Pane[K], values []T, emit func(O)), opts ...OperatorOption) *Windowed[K, T, O] {
	n := newNode(in.stream.Source(), "window", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[O](n)
	o := newWindows(out, w, in.stream)
	values := pane.List[T](o, 0)
	o.Result = func() { f(paneOf[K](o), values(), emit) }
	o.Add()
	n.Test().Helper()
	n.Refuse()
	return &Windowed[K, T, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, o}
}

// ReduceWindow emits one value each time a key's window fires: its records
// combined by f as they arrive. It keeps only that value.
func ReduceWindow[K comparable, T any](in Keyed[K, T], w window.Spec, f func(a, b T) T, opts ...OperatorOption) *Windowed[K, T, T] {
	n := newNode(in.stream.Source(), "window", opts)
	n.Require("f", f == nil)
	var totals []T
	o := newWindows(n.OutletOf((*T)(nil)), w, in.stream)
	o.Accumulators[0], o.Adds[0] = &totals, func(slot keyed.Slot, v any, first bool) {
		if total := &totals[slot]; first {
			*total = *v.(*T)
		} else {
			*total = f(*total, *v.(*T))
		}
	}
	o.NeedsRecords = true
	o.Merge = func(into, later keyed.Slot) { totals[into] = f(totals[into], totals[later]) }
	o.Result = func() { o.Out.Offer(&totals[o.Firing.Slot]) }
	o.Add()
	n.Test().Helper()
	n.Refuse()
	return &Windowed[K, T, T]{stream[T](*o.Out.Stream()), dropping{operatorOf(n)}, o}
}

// AggregateWindow keeps one accumulator for each window, which starts as the
// zero A, and calls result with it each time the window fires. merge combines
// two accumulators, and may be nil unless the windows are sessions.
func AggregateWindow[K comparable, T, A, O any](in Keyed[K, T], w window.Spec, add func(acc A, v T) A, merge func(a, b A) A,
	result func(p window.Pane[K], acc A, emit func(O)), opts ...OperatorOption,
) *Windowed[K, T, O] {
	n := newNode(in.stream.Source(), "window", opts)
	n.Require("add", add == nil)
	n.Require("result", result == nil)
	var accs []A
	out, emit := flow.Results[O](n)
	o := newWindows(out, w, in.stream)
	o.Accumulators[0], o.Adds[0] = &accs, func(slot keyed.Slot, v any, first bool) {
		from := slot
		if first {
			from = 0
		}
		accs[slot] = add(accs[from], *v.(*T))
	}
	if merge != nil {
		o.Merge = func(into, later keyed.Slot) { accs[into] = merge(accs[into], accs[later]) }
	}
	o.Result = func() { result(paneOf[K](o), accs[o.Firing.Slot], emit) }
	o.Add()
	n.Test().Helper()
	n.Refuse()
	return &Windowed[K, T, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, o}
}

//go:noinline
func newWindows(out *flow.Outlet, w window.Spec, from ...*keyed.Stream) *pane.Operator {
	return pane.New(out, windowing.Unseal(w), from...)
}

// paneOf describes the window that is firing.
//
//go:noinline
func paneOf[K comparable](o *pane.Operator) window.Pane[K] {
	f := &o.Firing
	return window.Pane[K]{Key: o.Keys.([]K)[f.Key], Start: f.Start, End: f.End, Timing: f.Timing, Firing: f.Index}
}
