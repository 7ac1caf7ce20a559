package source

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/deepcopy"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/show"
)

// heldStep is what held records and signals share.
type heldStep[T any] struct {
	schedule.Item
	in *Input[T]
	p  *partition[T]
}

func (s *heldStep[T]) Lane() *schedule.Lane { return s.p.lane }

// describe puts the input's name before a step. Transcripts store this text.
func (s *heldStep[T]) describe(step string) string {
	name := s.in.Node.Name
	if name == "" {
		name = s.in.Node.Kind
	}
	if len(s.in.partitions) > 1 {
		return fmt.Sprintf("%s[%d]: %s", name, s.p.index, step)
	}
	return name + ": " + step
}

// heldRecords is one record if the run is explored or recorded, and otherwise
// all that a step sent to the partition.
type heldRecords[T any] struct {
	heldStep[T]
	values []T
	first  [1]T
	at     int64
	was    string // how the record printed when sent, if records are watched
	spare  deepcopy.Spare[T]
}

func (in *Input[T]) holdRecords(p *partition[T], at int64, values []T) {
	r := &heldRecords[T]{heldStep: heldStep[T]{in: in, p: p}, at: at}
	r.values = append(r.first[:0], values...)
	if flow.Watches[T](in.Node.Runtime) {
		r.was = show.Value(values[0])
	}
	in.Node.Runtime.Hold(&r.Item, r)
}

func (r *heldRecords[T]) Deliver() {
	if r.was != "" {
		r.in.Node.Unchanged(r.values[0], r.was)
	}
	if r.in.Node.Delivering(r) && r.in.mutable() {
		r.spare = deepcopy.NewSpare(r.values)
	}
	r.in.deliver(r.p, r.at, r.values)
}

func (r *heldRecords[T]) Withdraw() {}

// Replay sends each record as it was first sent, as a broker would.
func (r *heldRecords[T]) Replay() {
	r.spare.Restore(r.values)
	r.in.deliver(r.p, r.at, r.values)
}

func (r *heldRecords[T]) String() string { return r.describe(flow.DescribeRecord(r.values[0], r.at)) }

// mutable reports whether a record can change after it is sent.
func (in *Input[T]) mutable() bool {
	if in.flat == nil {
		flat := deepcopy.Flat(in.Type())
		in.flat = &flat
	}
	return !*in.flat
}

type heldSignal[T any] struct {
	heldStep[T]
	signal valve.Signal
	before int64 // the watermark that the test had promised
}

func (in *Input[T]) holdSignal(p *partition[T], signal valve.Signal, before int64) {
	s := &heldSignal[T]{heldStep[T]{in: in, p: p}, signal, before}
	in.Node.Runtime.Hold(&s.Item, s)
}

func (s *heldSignal[T]) Withdraw() { s.p.closed, s.p.promised = false, min(s.p.promised, s.before) }

func (s *heldSignal[T]) Deliver() {
	s.in.Node.Delivering(s)
	s.in.deliverSignal(s.p, s.signal)
}

// Replay skips the check that watermarks rise: a generator that runs on the
// clock may be further ahead than it was.
func (s *heldSignal[T]) Replay() {
	signal := s.signal
	signal.At = max(signal.At, s.p.watermark)
	s.in.deliverSignal(s.p, signal)
}

func (s *heldSignal[T]) String() string { return s.describe(flow.DescribeSignal(s.signal)) }

// heldEnd is Finish's closing of a partition, which races the others'.
type heldEnd[T any] struct{ heldStep[T] }

func (e *heldEnd[T]) Deliver() { e.in.end(e.p) }

func (e *heldEnd[T]) String() string { return e.describe("close, by Finish") }
