package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/operator/reduce"
	"github.com/streamtest/streamtest/harness/internal/operator/stateless"
)

// Map emits f of each record, with that record's event time.
func Map[T, U any](in Stream[T], f func(T) U, opts ...OperatorOption) Stream[U] {
	from := flow.StreamOf(in)
	n := newNode(from, "map", opts)
	n.Require("f", f == nil)
	result := new(U)
	out := stateless.Map(n, from, result, func(v any) error {
		*result = f(*v.(*T))
		return nil
	})
	n.Test().Helper()
	n.Refuse()
	return (*stream[U])(out)
}

// MapErr is Map for a function that can fail. An error fails the test, naming
// the operator and the record, or is returned by [Harness.Try].
func MapErr[T, U any](in Stream[T], f func(T) (U, error), opts ...OperatorOption) Stream[U] {
	from := flow.StreamOf(in)
	n := newNode(from, "map", opts)
	n.Require("f", f == nil)
	result := new(U)
	out := stateless.Map(n, from, result, func(v any) (err error) {
		*result, err = f(*v.(*T))
		return err
	})
	n.Test().Helper()
	n.Refuse()
	return (*stream[U])(out)
}

// Filter passes on the records for which keep is true.
func Filter[T any](in Stream[T], keep func(T) bool, opts ...OperatorOption) Stream[T] {
	from := flow.StreamOf(in)
	n := newNode(from, "filter", opts)
	n.Require("keep", keep == nil)
	out := stateless.Filter(n, from, func(v any) bool { return keep(*v.(*T)) })
	n.Test().Helper()
	n.Refuse()
	return (*stream[T])(out)
}

// FlatMap has f emit any number of records for each one, all with its event
// time. emit works only until f returns.
func FlatMap[T, U any](in Stream[T], f func(v T, emit func(U)), opts ...OperatorOption) Stream[U] {
	from := flow.StreamOf(in)
	n := newNode(from, "flatmap", opts)
	n.Require("f", f == nil)
	out, emit := flow.Results[U](n)
	stateless.FlatMap(n, from, out, stateless.Calling(n, f, emit), nil)
	n.Test().Helper()
	n.Refuse()
	return (*stream[U])(out.Stream())
}

// FlatMapEach is FlatMap with a function for each subtask, built when the
// pipeline starts and anew after a crash. What such a function keeps in its
// closure is split by Parallelism and lost by Crash, as in production.
func FlatMapEach[T, U any](in Stream[T], build func(subtask int) func(v T, emit func(U)), opts ...OperatorOption) Stream[U] {
	from := flow.StreamOf(in)
	n := newNode(from, "flatmap", opts)
	n.Require("build", build == nil)
	out, emit := flow.Results[U](n)
	var functions []func(T, func(U))
	port := stateless.Calling(n, func(v T, emit func(U)) { functions[n.Subtask](v, emit) }, emit)
	stateless.FlatMap(n, from, out, port, func(subtask int) bool {
		functions = append(functions[:subtask], build(subtask))
		return functions[subtask] != nil
	})
	n.Test().Helper()
	n.Refuse()
	return (*stream[U])(out.Stream())
}

// WithEventTime gives each record the event time that f returns. Watermarks from
// upstream say nothing about those times, so only the final one passes: windows
// after it fire when the input ends. [WithWatermarks] makes new ones.
func WithEventTime[T any](in Stream[T], f func(T) time.Time, opts ...OperatorOption) Stream[T] {
	from := flow.StreamOf(in)
	n := newNode(from, "WithEventTime", opts)
	n.Stamps = true
	n.Require("f", f == nil)
	out := stateless.Restamp(n, from, func(v any) time.Time { return f(*v.(*T)) })
	n.Test().Helper()
	n.Refuse()
	return (*stream[T])(out)
}

// Reduce emits each key's running value: its first record, and then f of the
// last value and each new record, with that record's event time. A test reads and
// presets those values through [StateOf].
func Reduce[K comparable, T any](in Keyed[K, T], f func(a, b T) T, opts ...OperatorOption) Stream[T] {
	n := newNode(in.stream.Source(), "reduce", opts)
	n.Require("f", f == nil)
	var totals []T
	out := reduce.Add(n, in.stream, &totals, func(slot keyed.Slot, v any, first bool) any {
		total := &totals[slot]
		if first {
			*total = *v.(*T)
		} else {
			*total = f(*total, *v.(*T))
		}
		return total
	})
	n.Test().Helper()
	n.Refuse()
	return (*stream[T])(out)
}
