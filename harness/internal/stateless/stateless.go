// Package stateless holds the operators that treat each record alone.
package stateless

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
)

// Operator has one input and one output.
type Operator[T, U any] struct {
	node *flow.Node
	in   flow.Inlet[T]
	Out  flow.Outlet[U]
	port func(s *flow.Subtask, emit flow.Emit[U]) flow.Emit[T]
}

func newOperator[T, U any](n *flow.Node, from flow.Streamer[T]) *Operator[T, U] {
	o := &Operator[T, U]{node: n}
	o.in.Init(n, from, nil)
	o.Out.Init(n, "")
	return o
}

// Open implements flow.Operator.
func (o *Operator[T, U]) Open(subtasks []*flow.Subtask) {
	for _, s := range subtasks {
		o.in.Bind(s, o.port(s, o.Out.Emitter(s)))
	}
}

// Map emits f of each record.
func Map[T, U any](n *flow.Node, from flow.Streamer[T], f func(T) U) *Operator[T, U] {
	o := newOperator[T, U](n, from)
	o.port = func(_ *flow.Subtask, emit flow.Emit[U]) flow.Emit[T] {
		return func(v T, stamp flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, v)
			emit(f(v), stamp)
			done = true
		}
	}
	return o
}

// Filter emits the records that keep accepts.
func Filter[T any](n *flow.Node, from flow.Streamer[T], keep func(T) bool) *Operator[T, T] {
	o := newOperator[T, T](n, from)
	o.port = func(_ *flow.Subtask, emit flow.Emit[T]) flow.Emit[T] {
		return func(v T, stamp flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, v)
			n.Took++
			if keep(v) {
				o.Out.Gave++
				emit(v, stamp)
			}
			done = true
		}
	}
	return o
}

// FlatMap emits what each subtask's function, from build, does.
func FlatMap[T, U any](n *flow.Node, from flow.Streamer[T], build func(subtask int) func(T, func(U))) *Operator[T, U] {
	o := newOperator[T, U](n, from)
	o.port = func(s *flow.Subtask, emit flow.Emit[U]) flow.Emit[T] {
		f := build(s.Index)
		if f == nil {
			n.Runtime.Mistake("build returned a nil function for subtask %d", s.Index)
		}
		out := flow.NewGatherer(&o.Out, emit)
		return func(v T, stamp flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, v)
			n.Took++
			out.Begin(stamp)
			f(v, out.Emit)
			out.End()
			done = true
		}
	}
	return o
}

// Restamper gives records a new event time, for which the watermarks upstream
// say nothing.
type Restamper[T any] struct{ *Operator[T, T] }

// Restamp stamps each record with timeOf, and passes on only the end of its input.
func Restamp[T any](n *flow.Node, from flow.Streamer[T], timeOf func(T) time.Time) Restamper[T] {
	o := newOperator[T, T](n, from)
	o.port = func(s *flow.Subtask, emit flow.Emit[T]) flow.Emit[T] {
		s.OnSignal = func(signal valve.Signal) {
			if signal.Kind == valve.End || signal == (valve.Signal{Kind: valve.Watermark, At: millis.End}) {
				s.Forward(signal)
			}
		}
		return func(v T, stamp flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, v)
			if stamp.Origin != nil && stamp.Origin.Timing == 0 {
				stamp.Origin = nil // all it held was the rest of the old time
			}
			stamp.At = millis.From(timeOf(v))
			emit(v, stamp)
			done = true
		}
	}
	return Restamper[T]{o}
}

// Origins implements flow.Originator.
func (r Restamper[T]) Origins() []flow.Origin {
	if r.node.Watermark() == millis.End {
		return nil
	}
	return []flow.Origin{{
		Label: r.node.Label(), Watermark: millis.None, Silence: "passes only the final watermark",
		Advice: "call Finish, or set EventTime on the input in place of WithEventTime",
	}}
}
