package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/source"
	"github.com/streamtest/streamtest/internal/link"
)

// Input is a stream that the test feeds. Its set-up methods return the input, to
// be chained, and must come before the pipeline starts. Send, SendAt, Watermark,
// Idle and Close are steps: when one returns, all that it caused is in the sinks.
// With several partitions, records are dealt to them in turn, and the other
// steps apply to each.
type Input[T any] struct {
	stream[T]
	steps
}

// Source adds an input. Its name stands for it in failures and scripts.
func Source[T any](h *Harness, name string) *Input[T] {
	n := h.rt.NewNode("input", 1, name)
	in := newInput[T](n, nil)
	n.Test().Helper()
	n.Refuse()
	return in
}

// Elements adds an input that sends values when the pipeline starts, and then
// closes. Several such inputs run in the order declared. Processing-time timers die
// with their input, so use Source to test those.
func Elements[T any](h *Harness, values ...T) *Input[T] {
	n := h.rt.NewNode("elements", 1, "")
	in := newInput[T](n, append([]T(nil), values...))
	n.Test().Helper()
	n.Refuse()
	return in
}

//go:noinline
func newInput[T any](n *flow.Node, elements any) *Input[T] {
	in := source.Add(n, new(T), elements)
	return &Input[T]{stream[T](*in.Out.Stream()), steps{in, link.AllPartitions}}
}

// EventTime gives each record that Send sends the time f returns, rounded down
// to a millisecond; the zero time counts as none. It sends no watermarks.
func (in *Input[T]) EventTime(f func(T) time.Time) *Input[T] {
	in.input.SetEventTime(f, func(v any) time.Time { return f(*v.(*T)) })
	in.input.Node.Test().Helper()
	in.input.Node.Refuse()
	return in
}

// OutOfOrder follows each record with a watermark that allows records to come
// up to bound behind: the highest time seen, less bound, less a millisecond.
func (in *Input[T]) OutOfOrder(bound time.Duration) *Input[T] {
	in.input.Strategy.SetOutOfOrder(in.input.Node, bound)
	in.input.Node.Test().Helper()
	in.input.Node.Refuse()
	return in
}

// WatermarkGenerator makes the watermarks of one partition. Either function may
// be nil. A result that is zero, or not above the last, sends nothing.
type WatermarkGenerator[T any] struct {
	// OnRecord runs after v, with its event time, has been sent.
	OnRecord func(v T, at time.Time) time.Time
	// OnTick runs each time the clock has moved on by Period, unless the partition is idle
	// and has had no record since.
	OnTick func(now time.Time) time.Time
	Period time.Duration
}

// GenerateWatermarks has the input's watermarks made by code of your own. build
// runs for each partition when the pipeline starts, and again after a crash.
func (in *Input[T]) GenerateWatermarks(build func(partition int) WatermarkGenerator[T]) *Input[T] {
	in.input.Strategy.SetGenerator(in.input.Node, build == nil, ownGenerators(build))
	in.input.Node.Test().Helper()
	in.input.Node.Refuse()
	return in
}

// IdleAfter marks a partition idle once the clock has moved on by timeout since
// the test last gave it a record or a watermark, or since the pipeline started.
// As in Flink, a record alone does not undo that. The partition counts again with
// its next watermark, even one that is no higher, and an input whose partitions
// were all idle stays idle until its own watermark rises.
func (in *Input[T]) IdleAfter(timeout time.Duration) *Input[T] {
	in.input.Strategy.SetTimeout(in.input.Node, timeout)
	in.input.Node.Test().Helper()
	in.input.Node.Refuse()
	return in
}

// Partitions splits the input into n partitions, from 1 to 100,000, each with
// its own watermark. The input's is the least of those that are neither idle
// nor closed.
func (in *Input[T]) Partitions(n int) *Input[T] {
	in.input.Split(n)
	in.input.Node.Test().Helper()
	in.input.Node.Refuse()
	return in
}

// Partition returns partition i, counting from 0.
func (in *Input[T]) Partition(i int) Partition[T] {
	in.input.CheckPartition(i)
	in.input.Node.Test().Helper()
	in.input.Node.Refuse()
	return Partition[T]{&steps{in.input, i}}
}
