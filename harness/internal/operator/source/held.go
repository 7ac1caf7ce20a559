package source

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/valve"
)

// heldStep is what held records and signals share.
type heldStep struct {
	schedule.Item
	in *Input
	p  *partition
}

func (s *heldStep) Lane() *schedule.Lane { return s.p.lane }

// describe puts the input's name before a step. Transcripts store this text.
func (s *heldStep) describe(step string) string {
	name := s.in.Node.Name
	if name == "" {
		name = s.in.Node.Kind
	}
	if len(s.in.partitions) > 1 {
		return fmt.Sprintf("%s[%d]: %s", name, s.p.index, step)
	}
	return name + ": " + step
}

// heldRecord is a record as it was when the test sent it. The wires give the operators
// copies, so it is the same when it is replayed, as it would be from a broker.
type heldRecord struct {
	heldStep
	record any
	at     int64
}

func (in *Input) holdRecord(p *partition, at int64) {
	r := &heldRecord{heldStep{in: in, p: p}, in.Node.Runtime.Clone(in.Record), at}
	in.driver.Hold(&r.Item, r)
}

func (r *heldRecord) Deliver() {
	r.in.driver.Delivering(r.in.Node, r)
	r.Replay()
}

func (r *heldRecord) Withdraw() {}

func (r *heldRecord) Replay() {
	r.in.deliver(r.p, r.at, r.record, 0, 1, func(_, _ int, at int64, emit flow.Emit) { emit(r.record, r.in.stamp(r.record, at)) })
}

func (r *heldRecord) String() string {
	return r.describe(flow.DescribeRecord(flow.Value(r.record), r.at))
}

type heldSignal struct {
	heldStep
	signal valve.Signal
	before int64 // the watermark that the test had promised
}

func (in *Input) holdSignal(p *partition, signal valve.Signal, before int64) {
	s := &heldSignal{heldStep{in: in, p: p}, signal, before}
	in.driver.Hold(&s.Item, s)
}

func (s *heldSignal) Withdraw() { s.p.closed, s.p.promised = false, min(s.p.promised, s.before) }

func (s *heldSignal) Deliver() {
	s.in.driver.Delivering(s.in.Node, s)
	s.in.deliverSignal(s.p, s.signal)
}

// Replay skips the check that watermarks rise: a generator that runs on the
// clock may be further ahead than it was.
func (s *heldSignal) Replay() { s.in.marks.Signal(s.p.index, s.signal) }

func (s *heldSignal) String() string { return s.describe(flow.DescribeSignal(s.signal)) }

// heldEnd is Finish's closing of a partition, which races the others'.
type heldEnd struct{ heldStep }

func (e *heldEnd) Deliver() { e.in.marks.Close(e.p.index) }

func (e *heldEnd) String() string { return e.describe("close, by Finish") }
