package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/process"
	"github.com/streamtest/streamtest/harness/internal/stateless"
)

// Map emits f of each record, with that record's event time.
func Map[T, U any](in Stream[T], f func(T) U, opts ...OperatorOption) Stream[U] {
	n := flow.RuntimeOf(in).NewNode("map", 1, opts)
	o := stateless.Map(n, in, f)
	if err := n.Add(o, required(f == nil, "f")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}

// MapErr is Map for a function that can fail. An error fails the test, naming
// the operator and the record, or is returned by [Harness.Try].
func MapErr[T, U any](in Stream[T], f func(T) (U, error), opts ...OperatorOption) Stream[U] {
	n := flow.RuntimeOf(in).NewNode("map", 1, opts)
	o := stateless.Map(n, in, func(v T) U {
		u, err := f(v)
		if err != nil {
			n.Runtime.Fail(err)
		}
		return u
	})
	if err := n.Add(o, required(f == nil, "f")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}

// Filter passes on the records for which keep is true.
func Filter[T any](in Stream[T], keep func(T) bool, opts ...OperatorOption) Stream[T] {
	n := flow.RuntimeOf(in).NewNode("filter", 1, opts)
	o := stateless.Filter(n, in, keep)
	if err := n.Add(o, required(keep == nil, "keep")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}

// FlatMap has f emit any number of records for each one, all with its event
// time. emit works only until f returns.
func FlatMap[T, U any](in Stream[T], f func(v T, emit func(U)), opts ...OperatorOption) Stream[U] {
	n := flow.RuntimeOf(in).NewNode("flatmap", 1, opts)
	o := stateless.FlatMap(n, in, func(int) func(T, func(U)) { return f })
	if err := n.Add(o, required(f == nil, "f")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}

// FlatMapEach is FlatMap with a function for each subtask, built when the
// pipeline starts and anew after a crash. What such a function keeps in its
// closure is split by Parallelism and lost by Crash, as in production.
func FlatMapEach[T, U any](in Stream[T], build func(subtask int) func(v T, emit func(U)), opts ...OperatorOption) Stream[U] {
	n := flow.RuntimeOf(in).NewNode("flatmap", 1, opts)
	o := stateless.FlatMap(n, in, build)
	if err := n.Add(o, required(build == nil, "build")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}

// WithEventTime gives each record the event time that f returns. Watermarks from
// upstream say nothing about those times, so only the final one passes: windows
// after it fire when the input ends.
func WithEventTime[T any](in Stream[T], f func(T) time.Time, opts ...OperatorOption) Stream[T] {
	n := flow.RuntimeOf(in).NewNode("WithEventTime", 1, opts)
	o := stateless.Restamp(n, in, f)
	if err := n.Add(o, required(f == nil, "f")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}

// Reduce emits each key's running value: its first record, and then f of the
// last value and each new record, with that record's event time.
func Reduce[K comparable, T any](in Keyed[K, T], f func(a, b T) T, opts ...OperatorOption) Stream[T] {
	n := in.runtime().NewNode("reduce", 1, opts)
	o := process.NewReduce(n, in.stream, f)
	if err := n.Add(o, required(f == nil, "f")); err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return o.Out.Stream()
}
