package harness

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/interval"
	"github.com/streamtest/streamtest/harness/internal/pane"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
)

// lateSides is the late outputs of an operator with two inputs.
type lateSides[L, R any] struct {
	left  stream[L]
	right stream[R]
}

// LateLeft is the left records that came too late. If nothing takes this stream
// they are dropped, and logged when the test ends.
func (s lateSides[L, R]) LateLeft() Stream[L] { return s.left }

// LateRight is LateLeft for the right input.
func (s lateSides[L, R]) LateRight() Stream[R] { return s.right }

// CoWindowed is the Stream of results from windows over two inputs.
type CoWindowed[K comparable, L, R, O any] struct {
	stream[O]
	windowed[K]
	lateSides[L, R]
}

// CoGroup calls f each time a key's window fires, with its records from both
// inputs, one of which may have none. f may keep or change the slices. The
// watermark is the lesser of the inputs', so nothing fires until both have one.
func CoGroup[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], w window.Spec, f func(p window.Pane[K], left []L, right []R, emit func(O)), opts ...OperatorOption) *CoWindowed[K, L, R, O] {
	out, err := addCoWindow(l.runtime().NewNode("cogroup", 1, opts), l, r, w, pane.Copying(f), required(f == nil, "f"))
	if err != nil {
		out.node.Runtime.T.Helper()
		out.node.Refuse(err)
	}
	return out
}

// Join is an inner join within windows: each time a key's window fires, f is
// called for each left record with each right one.
func Join[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], w window.Spec, f func(p window.Pane[K], left L, right R, emit func(O)), opts ...OperatorOption) *CoWindowed[K, L, R, O] {
	out, err := addCoWindow(l.runtime().NewNode("join", 1, opts), l, r, w, func(p window.Pane[K], lefts []L, rights []R, emit func(O)) {
		for _, left := range lefts {
			for _, right := range rights {
				f(p, left, right, emit)
			}
		}
	}, required(f == nil, "f"))
	if err != nil {
		out.node.Runtime.T.Helper()
		out.node.Refuse(err)
	}
	return out
}

func addCoWindow[K comparable, L, R, O any](n *flow.Node, l Keyed[K, L], r Keyed[K, R], w window.Spec, result func(window.Pane[K], []L, []R, func(O)), problem error) (*CoWindowed[K, L, R, O], error) {
	spec := windowing.Unseal(w)
	o := pane.New(n, spec, l.stream, r.stream, pane.Listing(true, result))
	err := n.Add(o.Operator, problem, spec.Check(reflect.TypeFor[L](), reflect.TypeFor[R]()))
	return &CoWindowed[K, L, R, O]{o.Out.Stream(), windowed[K]{dropping{operatorOf(n)}, o.Windows}, lateSides[L, R]{o.LateLeft.Stream(), o.LateRight.Stream()}}, err
}

// IntervalJoined is the Stream of results from an interval join.
type IntervalJoined[L, R, O any] struct {
	stream[O]
	dropping
	lateSides[L, R]
}

// IntervalJoin calls f for each left and right record of one key whose event
// times are within the interval, as soon as the second of them arrives. Results
// carry the later of the two times. A record before the watermark is late; one
// exactly at it is not.
func IntervalJoin[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], within window.Interval, f func(left L, right R, emit func(O)), opts ...OperatorOption) *IntervalJoined[L, R, O] {
	n, bounds := l.runtime().NewNode("intervaljoin", 1, opts), windowing.Unseal(within)
	o := interval.New(n, bounds, l.stream, r.stream, f)
	if err := n.Add(o, required(f == nil, "f"), bounds.Check()); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return &IntervalJoined[L, R, O]{o.Out.Stream(), dropping{operatorOf(n)}, lateSides[L, R]{o.Left.Late.Stream(), o.Right.Late.Stream()}}
}
