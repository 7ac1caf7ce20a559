package harness

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/pane"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
)

// windowed is what the results of all window operators let a test read.
type windowed[K comparable] struct {
	dropping
	open interface{ Windows() []window.Open[K] }
}

// Windows lists the windows that have not closed: keys in the order first seen,
// and each key's by time.
func (w windowed[K]) Windows() (open []window.Open[K]) {
	w.node.Runtime.Inspect(func() { open = w.open.Windows() })
	return open
}

// Windowed is the Stream of results from windows over records of type T.
type Windowed[K comparable, T, O any] struct {
	stream[O]
	windowed[K]
	late stream[T]
}

// Late is the records that came after all their windows had closed. If nothing
// takes this stream they are dropped, and logged when the test ends.
func (w *Windowed[K, T, O]) Late() Stream[T] { return w.late }

// Window calls f each time a key's window fires, with its records in order of
// arrival. f may keep or change values. Results carry the window's last instant.
func Window[K comparable, T, O any](in Keyed[K, T], w window.Spec, f func(p window.Pane[K], values []T, emit func(O)), opts ...OperatorOption) *Windowed[K, T, O] {
	result := pane.Copying(func(p window.Pane[K], values []T, _ []pane.None, emit func(O)) { f(p, values, emit) })
	out, err := addWindow(in.runtime().NewNode("window", 1, opts), in, w, pane.Listing(false, result), required(f == nil, "f"))
	if err != nil {
		out.node.Runtime.T.Helper()
		out.node.Refuse(err)
	}
	return out
}

// ReduceWindow emits one value each time a key's window fires: its records
// combined by f as they arrive. It keeps only that value.
func ReduceWindow[K comparable, T any](in Keyed[K, T], w window.Spec, f func(a, b T) T, opts ...OperatorOption) *Windowed[K, T, T] {
	add := func(total *T, v T, first bool) {
		if !first {
			v = f(*total, v)
		}
		*total = v
	}
	fold := pane.Aggregate(add, f, func(_ window.Pane[K], total T, emit func(T)) { emit(total) })
	out, err := addWindow(in.runtime().NewNode("window", 1, opts), in, w, fold, required(f == nil, "f"))
	if err != nil {
		out.node.Runtime.T.Helper()
		out.node.Refuse(err)
	}
	return out
}

// AggregateWindow keeps one accumulator for each window, which starts as the
// zero A, and calls result with it each time the window fires. merge combines
// two accumulators, and may be nil unless the windows are sessions.
func AggregateWindow[K comparable, T, A, O any](in Keyed[K, T], w window.Spec, add func(acc A, v T) A, merge func(a, b A) A,
	result func(p window.Pane[K], acc A, emit func(O)), opts ...OperatorOption,
) *Windowed[K, T, O] {
	fold := pane.Aggregate(func(acc *A, v T, _ bool) { *acc = add(*acc, v) }, merge, result)
	out, err := addWindow(in.runtime().NewNode("window", 1, opts), in, w, fold, required(add == nil, "add"), required(result == nil, "result"),
		required(merge == nil && windowing.Unseal(w).Shape == windowing.Session, "merge, which sessions need,"))
	if err != nil {
		out.node.Runtime.T.Helper()
		out.node.Refuse(err)
	}
	return out
}

func addWindow[K comparable, T, A, O any](n *flow.Node, in Keyed[K, T], w window.Spec, fold pane.Fold[K, T, pane.None, A, O], problems ...error) (*Windowed[K, T, O], error) {
	spec := windowing.Unseal(w)
	o := pane.New(n, spec, in.stream, keyed.Stream[K, pane.None]{}, fold)
	err := n.Add(o.Operator, append(problems, spec.Check(reflect.TypeFor[T]()))...)
	return &Windowed[K, T, O]{o.Out.Stream(), windowed[K]{dropping{operatorOf(n)}, o.Windows}, o.LateLeft.Stream()}, err
}
