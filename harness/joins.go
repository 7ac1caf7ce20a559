package harness

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/interval"
	"github.com/streamtest/streamtest/harness/internal/operator/pane"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
)

// CoWindowed is the Stream of results from windows over two inputs.
type CoWindowed[K comparable, L, R, O any] struct {
	stream[O]
	dropping
	op *pane.Operator
}

// Windows lists the windows that have not closed, as [Windowed.Windows] does.
func (j *CoWindowed[K, L, R, O]) Windows() (open []window.Open[K]) {
	j.node.Runtime.Test().Helper()
	j.op.ListWindows(&open)
	return open
}

// LateLeft is the left records that came too late. If nothing takes this stream
// they are dropped, and logged when the test ends.
func (j *CoWindowed[K, L, R, O]) LateLeft() Stream[L] { return (*stream[L])(j.op.Late[0].Stream()) }

// LateRight is LateLeft for the right input.
func (j *CoWindowed[K, L, R, O]) LateRight() Stream[R] { return (*stream[R])(j.op.Late[1].Stream()) }

// CoGroup calls f each time a key's window fires, with its records from both
// inputs, one of which may have none. f may keep or change the slices. The
// watermark is the lesser of the inputs', so nothing fires until both have one.
func CoGroup[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], w window.Spec, f func(p window.Pane[K], left []L, right []R, emit func(O)), opts ...OperatorOption) *CoWindowed[K, L, R, O] {
	n := newNode(l.stream.Source(), "cogroup", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[O](n)
	o := newWindows(out, w, l.stream, r.stream)
	lefts, rights := pane.List[L](o, 0), pane.List[R](o, 1)
	o.Result = func() { f(paneOf[K](o), lefts(), rights(), emit) }
	o.Add()
	n.Test().Helper()
	n.Refuse()
	return &CoWindowed[K, L, R, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, o}
}

// Join is an inner join within windows: each time a key's window fires, f is
// called for each left record with each right one.
func Join[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], w window.Spec, f func(p window.Pane[K], left L, right R, emit func(O)), opts ...OperatorOption) *CoWindowed[K, L, R, O] {
	n := newNode(l.stream.Source(), "join", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[O](n)
	o := newWindows(out, w, l.stream, r.stream)
	lefts, rights := pane.List[L](o, 0), pane.List[R](o, 1)
	o.Result = func() {
		p, rights := paneOf[K](o), rights()
		for _, left := range lefts() {
			for _, right := range rights {
				f(p, left, right, emit)
			}
		}
	}
	o.Add()
	n.Test().Helper()
	n.Refuse()
	return &CoWindowed[K, L, R, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, o}
}

// IntervalJoined is the Stream of results from an interval join.
type IntervalJoined[L, R, O any] struct {
	stream[O]
	dropping
	op *interval.Join
}

// LateLeft is the left records that came too late. If nothing takes this stream
// they are dropped, and logged when the test ends.
func (j *IntervalJoined[L, R, O]) LateLeft() Stream[L] { return (*stream[L])(j.op.Late[0].Stream()) }

// LateRight is LateLeft for the right input.
func (j *IntervalJoined[L, R, O]) LateRight() Stream[R] { return (*stream[R])(j.op.Late[1].Stream()) }

// IntervalJoin calls f for each left and right record of one key whose event
// times are within the interval, as soon as the second of them arrives. Results
// carry the later of the two times. A record before the watermark is late; one
// exactly at it is not.
func IntervalJoin[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], within window.Interval, f func(left L, right R, emit func(O)), opts ...OperatorOption) *IntervalJoined[L, R, O] {
	n := newNode(l.stream.Source(), "intervaljoin", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[O](n)
	j := interval.Add(out, interval.Inner, boundsOf(within), l.stream, r.stream, func(left, right any) { f(*left.(*L), *right.(*R), emit) })
	n.Test().Helper()
	n.Refuse()
	return &IntervalJoined[L, R, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, j}
}

// LeftIntervalJoin is [IntervalJoin] that also calls f once for each left record that
// finds no partner, with a zero right and matched false. It does so when the watermark
// reaches the last time that a partner could have, or at once if it has passed that. The
// result carries the later of that time and the record's own, so it is not late downstream.
func LeftIntervalJoin[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], within window.Interval, f func(left L, right R, matched bool, emit func(O)), opts ...OperatorOption) *IntervalJoined[L, R, O] {
	n := newNode(l.stream.Source(), "intervaljoin", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[O](n)
	j := interval.Add(out, interval.Left, boundsOf(within), l.stream, r.stream, func(left, right any) {
		f(*left.(*L), orZero[R](right), right != nil, emit)
	})
	n.Test().Helper()
	n.Refuse()
	return &IntervalJoined[L, R, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, j}
}

// FullIntervalJoin is [LeftIntervalJoin] for the records of both inputs. The side that
// a call does not have is zero.
func FullIntervalJoin[K comparable, L, R, O any](l Keyed[K, L], r Keyed[K, R], within window.Interval, f func(left L, right R, hasLeft, hasRight bool, emit func(O)), opts ...OperatorOption) *IntervalJoined[L, R, O] {
	n := newNode(l.stream.Source(), "intervaljoin", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[O](n)
	j := interval.Add(out, interval.Full, boundsOf(within), l.stream, r.stream, func(left, right any) {
		f(orZero[L](left), orZero[R](right), left != nil, right != nil, emit)
	})
	n.Test().Helper()
	n.Refuse()
	return &IntervalJoined[L, R, O]{stream[O](*out.Stream()), dropping{operatorOf(n)}, j}
}

func orZero[T any](record any) (v T) {
	if record != nil {
		v = *record.(*T)
	}
	return v
}

//go:noinline
func boundsOf(within window.Interval) windowing.Interval { return windowing.Unseal(within) }
