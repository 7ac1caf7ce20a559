package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/source"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
)

// Input is a stream that the test feeds. Its set-up methods return the input, to
// be chained, and must come before the pipeline starts. Send, SendAt, Watermark,
// Idle and Close are steps: when one returns, all that it caused is in the sinks.
// With several partitions, records are dealt to them in turn, and the other
// steps apply to each.
type Input[T any] struct {
	stream[T]
	steps[T]
	source source.Input[T]
}

// Partition is a part of an Input that keeps its own order and watermark.
type Partition[T any] struct{ steps[T] }

// Source adds an input. Its name stands for it in failures and scripts.
func Source[T any](h *Harness, name string) *Input[T] {
	n := h.rt.NewNode("input", 1, []flow.Option{flow.Name(name)})
	in, err := newInput[T](n)
	if err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	return in
}

// Elements adds an input that sends values when the pipeline starts, and then
// closes. Several such inputs run in the order declared.
func Elements[T any](h *Harness, values ...T) *Input[T] {
	h.rt.T.Helper()
	return elements(h.rt.NewNode("elements", 1, nil), slices.Clone(values))
}

func elements[T any](n *flow.Node, values []T) *Input[T] {
	in, err := newInput[T](n)
	if err != nil {
		n.Runtime.T.Helper()
		n.Refuse(err)
	}
	in.source.Bounded, in.source.Elements = true, values
	return in
}

func newInput[T any](n *flow.Node) (*Input[T], error) {
	in := &Input[T]{}
	in.source.Init(n)
	in.stream, in.steps = in.source.Out.Stream(), steps[T]{&in.source, link.AllPartitions}
	return in, n.Add(&in.source)
}

// setUp reports whether a piece of set-up is sound, and fails the test if not.
func (in *Input[T]) setUp(method string, problem error) bool {
	n := in.source.Node
	err := cmp.Or(n.Unstarted("calling it"), problem)
	if err != nil {
		n.Runtime.T.Helper()
		n.Refuse(fmt.Errorf("%s: %w", method, err))
	}
	return err == nil
}

// EventTime gives each record that Send sends the time f returns, rounded down
// to a millisecond; the zero time counts as none. It sends no watermarks.
func (in *Input[T]) EventTime(f func(T) time.Time) *Input[T] {
	in.test().Helper()
	if in.setUp("EventTime", required(f == nil, "f")) {
		in.source.TimeOf = f
	}
	return in
}

// OutOfOrder follows each record with a watermark that allows records to come
// up to bound behind: the highest time seen, less bound, less a millisecond.
func (in *Input[T]) OutOfOrder(bound time.Duration) *Input[T] {
	in.test().Helper()
	behind, err := millis.Whole("the bound", bound, 0)
	if n := in.source.Node; in.setUp("OutOfOrder", cmp.Or(err, in.noGeneratorYet())) {
		in.source.Generate = func(int) source.Generator[T] {
			return source.Generator[T]{OnRecord: func(_ T, at int64) int64 {
				if at == millis.None {
					n.NeedsEventTime()
				}
				return at - behind - 1
			}}
		}
	}
	return in
}

func (in *Input[T]) noGeneratorYet() error {
	if in.source.Generate != nil {
		return errors.New("the input already makes watermarks; call one of OutOfOrder and GenerateWatermarks, once")
	}
	return nil
}

// WatermarkGenerator makes the watermarks of one partition. Either function may
// be nil. A result that is zero, or not above the last, sends nothing.
type WatermarkGenerator[T any] struct {
	// OnRecord runs after v, with its event time, has been sent.
	OnRecord func(v T, at time.Time) time.Time
	// OnTick runs each time the clock has moved on by Period.
	OnTick func(now time.Time) time.Time
	Period time.Duration
}

// GenerateWatermarks has the input's watermarks made by code of your own. build
// runs for each partition when the pipeline starts, and again after a crash.
func (in *Input[T]) GenerateWatermarks(build func(partition int) WatermarkGenerator[T]) *Input[T] {
	in.test().Helper()
	if !in.setUp("GenerateWatermarks", cmp.Or(required(build == nil, "build"), in.noGeneratorYet())) {
		return in
	}
	rt := in.source.Node.Runtime
	in.source.Generate = func(partition int) (g source.Generator[T]) {
		own := build(partition)
		if own.OnRecord != nil {
			g.OnRecord = func(v T, at int64) int64 { return millis.From(own.OnRecord(v, millis.Time(at))) }
		}
		if own.OnTick != nil {
			var err error
			if g.Period, err = millis.Whole("the generator's Period", own.Period, time.Millisecond); err != nil {
				rt.Mistake("%w", err)
			}
			g.OnTick = func() int64 { return millis.From(own.OnTick(rt.Time())) }
		}
		return g
	}
	return in
}

// IdleAfter marks a partition idle once the clock has moved on by timeout since
// the test last gave it a record or a watermark, or since the pipeline started.
func (in *Input[T]) IdleAfter(timeout time.Duration) *Input[T] {
	in.test().Helper()
	ms, err := millis.Whole("the timeout", timeout, time.Millisecond)
	if in.setUp("IdleAfter", err) {
		in.source.Timeout = ms
	}
	return in
}

const maxPartitions = 100_000

// Partitions splits the input into n partitions, from 1 to 100,000, each with
// its own watermark. The input's is the least of those that are neither idle
// nor closed.
func (in *Input[T]) Partitions(n int) *Input[T] {
	in.test().Helper()
	var err error
	if n < 1 || n > maxPartitions {
		err = fmt.Errorf("there cannot be %d partitions; pass a number from 1 to %d", n, maxPartitions)
	}
	if in.setUp("Partitions", err) {
		in.source.Split(n)
	}
	return in
}

// Partition returns partition i, counting from 0.
func (in *Input[T]) Partition(i int) Partition[T] {
	if n := in.source.Partitions(); i < 0 || i >= n {
		in.test().Helper()
		in.source.Node.Refuse(fmt.Errorf("it has no partition %d, only 0 to %d; call Partitions first to have more", i, n-1))
		i = 0
	}
	return Partition[T]{steps[T]{&in.source, i}}
}
