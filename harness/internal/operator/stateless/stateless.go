// Package stateless holds the operators that treat each record alone.
package stateless

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
)

// operator has one input and one output.
type operator struct {
	flow.Stateless
	in   *flow.Inlet
	out  *flow.Outlet
	port func(s *flow.Subtask, emit flow.Emit) flow.Emit
}

func add(n *flow.Node, from *flow.Stream, out *flow.Outlet, port func(*flow.Subtask, flow.Emit) flow.Emit) *flow.Stream {
	n.Add(&operator{in: n.Inlet(from, nil), out: out, port: port})
	return out.Stream()
}

// Open implements flow.Operator.
func (o *operator) Open(subtasks []*flow.Subtask) {
	for _, s := range subtasks {
		o.in.Bind(s, o.port(s, o.out.Emitter(s)))
	}
}

// Map emits the record result after f has set it from each record that comes in.
func Map(n *flow.Node, from *flow.Stream, result any, f func(record any) error) *flow.Stream {
	return add(n, from, n.OutletOf(result), func(s *flow.Subtask, emit flow.Emit) flow.Emit {
		return func(record any, stamp flow.Stamp) {
			n.Begin(s.Index, record)
			if err := f(record); err != nil {
				n.Runtime.Fail(err)
			}
			emit(result, stamp)
			n.End()
		}
	})
}

// Filter emits the records that keep accepts.
func Filter(n *flow.Node, from *flow.Stream, keep func(record any) bool) *flow.Stream {
	out := n.Outlet(from.Type(), "")
	return add(n, from, out, func(s *flow.Subtask, _ flow.Emit) flow.Emit {
		return func(record any, stamp flow.Stamp) {
			n.Took++
			if n.Begin(s.Index, record); keep(record) {
				out.Emit(record, stamp)
			}
			n.End()
		}
	})
}

// FlatMap has port take each record for the subtask that is running. build, which may be nil,
// readies it for a subtask and reports whether it could.
func FlatMap(n *flow.Node, from *flow.Stream, out *flow.Outlet, port flow.Emit, build func(subtask int) bool) {
	add(n, from, out, func(s *flow.Subtask, _ flow.Emit) flow.Emit {
		if build != nil && !build(s.Index) {
			n.Runtime.Mistake("build returned a nil function for subtask %d", s.Index)
		}
		if n.Runtime.Parallelism == 1 {
			return port
		}
		return func(record any, stamp flow.Stamp) {
			n.Subtask = s.Index
			port(record, stamp)
		}
	})
}

// Calling returns the port of a FlatMap that calls f.
//
//go:noinline
func Calling[T, U any](n *flow.Node, f func(T, func(U)), emit func(U)) flow.Emit {
	return func(record any, stamp flow.Stamp) {
		n.Took++
		n.Begin(n.Subtask, record)
		n.Lend(stamp)
		f(*record.(*T), emit)
		n.Reclaim()
		n.End()
	}
}

// Restamp gives each record the event time of timeOf. The watermarks upstream say
// nothing about those times, so it passes on only the end of its input.
func Restamp(n *flow.Node, from *flow.Stream, timeOf func(record any) time.Time) *flow.Stream {
	n.Origins = func() []why.Origin {
		if n.Watermark() == millis.End {
			return nil
		}
		return []why.Origin{{
			Label: n.Label(), Watermark: millis.None, Silence: "passes only the final watermark",
			Advice: "call Finish, or use WithWatermarks in place of WithEventTime",
		}}
	}
	return add(n, from, n.Outlet(from.Type(), ""), func(s *flow.Subtask, emit flow.Emit) flow.Emit {
		s.OnSignal = func(signal valve.Signal) {
			if final(signal) {
				s.Forward(signal)
			}
		}
		return func(record any, stamp flow.Stamp) {
			n.Begin(s.Index, record)
			emit(record, restamped(stamp, timeOf(record)))
			n.End()
		}
	})
}

// final reports whether a signal is the final watermark or the end.
func final(signal valve.Signal) bool {
	return signal.Kind == valve.End || signal == valve.Signal{Kind: valve.Watermark, At: millis.End}
}

func restamped(stamp flow.Stamp, at time.Time) flow.Stamp {
	if stamp.Origin != nil && stamp.Origin.Timing == 0 {
		stamp.Origin = nil // all it held was the rest of the old time
	}
	stamp.At = millis.From(at)
	return stamp
}
