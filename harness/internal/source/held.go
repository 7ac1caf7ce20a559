package source

import (
	"fmt"
	"reflect"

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

func (s *heldStep[T]) hold(step flow.InputStep) {
	if s.p.lane == nil {
		s.p.lane = &schedule.Lane{}
	}
	s.in.Node.Runtime.Hold(s.p.lane, &s.Item, step)
}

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

type heldRecord[T any] struct {
	heldStep[T]
	value [1]T
	at    int64
	was   string // how it printed when sent, if records are watched
	spare []T    // a deep copy, if it may be replayed
}

func (in *Input[T]) holdRecord(p *partition[T], at int64, v T) {
	r := &heldRecord[T]{heldStep: heldStep[T]{in: in, p: p}, value: [1]T{v}, at: at}
	if flow.Watches[T](in.Node.Runtime) {
		r.was = show.Value(v)
	}
	r.hold(r)
}

func (r *heldRecord[T]) Deliver() {
	if r.was != "" {
		r.in.Node.Unchanged(r.value[0], r.was)
	}
	if r.in.Node.Delivering(r) && r.in.mutable() {
		// A record is not state: one that cannot be copied is replayed as it is.
		r.spare, _ = deepcopy.Slice[T, int](r.value[:], nil)
	}
	r.in.deliver(r.p, r.at, r.value[:])
}

// Replay sends the record as it was first sent, as a broker would. That is the
// same pointer as long as nothing has changed what it points to.
func (r *heldRecord[T]) Replay() {
	values := r.value[:]
	if r.spare != nil && !reflect.DeepEqual(values, r.spare) {
		values, _ = deepcopy.Slice[T, int](r.spare, nil)
	}
	r.in.deliver(r.p, r.at, values)
}

func (r *heldRecord[T]) String() string { return r.describe(flow.DescribeRecord(r.value[0], r.at)) }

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
}

func (in *Input[T]) holdSignal(p *partition[T], signal valve.Signal) {
	s := &heldSignal[T]{heldStep[T]{in: in, p: p}, signal}
	s.hold(s)
}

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
