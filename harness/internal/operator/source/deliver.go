package source

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
)

// Open implements flow.Operator. After the test's own crash, its watermarks may start lower.
func (in *Input) Open(subtasks []*flow.Subtask) {
	rt, s := in.Node.Runtime, subtasks[0]
	in.emit = in.emitter(in.Out.Emitter(s))
	for i := range in.partitions {
		p := &in.partitions[i]
		if !rt.Restart.Inserted {
			p.promised = millis.None
		}
		if rt.Explorer != nil {
			if p.lane == nil {
				p.lane = &schedule.Lane{}
			}
			s.PlanLane(p.lane, len(in.partitions) > 1)
		}
	}
	in.marks.Open(s, &in.Strategy, len(in.partitions))
}

// Save implements flow.Operator. As in Flink, all that is kept is which partitions have ended.
func (in *Input) Save() func() {
	var ended []int
	for i := range in.partitions {
		if in.marks.Closed(i) {
			ended = append(ended, i)
		}
	}
	return func() {
		for _, i := range ended {
			in.marks.Close(i)
		}
	}
}

// deliver emits the records whose indexes are in [from, to). record is where each is put.
func (in *Input) deliver(p *partition, at int64, record any, from, to int, records Records) {
	in.marks.Resume(p.index)
	in.sending, in.sent = p.index, in.sent+to-from
	in.Node.Begin(0, record)
	records(from, to, at, in.emit)
	in.Node.End()
}

// emitter has emit followed by the watermarks that each record causes, if there are any.
func (in *Input) emitter(emit flow.Emit) flow.Emit {
	if in.Strategy.Generate == nil && in.Strategy.Timeout == 0 {
		return emit
	}
	return func(record any, stamp flow.Stamp) {
		emit(record, stamp)
		in.marks.Record(in.sending, record, stamp.At)
	}
}

func (in *Input) deliverSignal(p *partition, signal valve.Signal) {
	if signal.Kind == valve.Watermark {
		in.checkRising(p, in.marks.Watermark(p.index), signal.At)
	}
	in.marks.Signal(p.index, signal)
}

// Finish implements flow.Source.
func (in *Input) Finish(hold func(*schedule.Lane, *schedule.Item, schedule.Step)) {
	for i := range in.partitions {
		switch p := &in.partitions[i]; {
		case in.marks.Closed(i):
		case hold == nil:
			in.marks.Close(i)
		default:
			e := &heldEnd{heldStep{in: in, p: p}}
			hold(p.lane, &e.Item, e)
		}
	}
}
