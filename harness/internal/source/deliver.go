package source

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// The slots of a partition's alarms, each of which holds the time it is set for.
const (
	timeoutAlarm = iota
	tickAlarm
)

// Open implements flow.Operator.
func (in *Input[T]) Open(subtasks []*flow.Subtask) {
	in.subtask = subtasks[0]
	in.emit = in.Out.Emitter(in.subtask)
	in.valve = valve.New(len(in.partitions), valve.Wait)
	in.alarms = nil
	for i := range in.partitions {
		p := &in.partitions[i]
		p.progress = progress{watermark: millis.None}
		if in.Node.Runtime.Explorer != nil {
			if p.lane == nil {
				p.lane = &schedule.Lane{}
			}
			in.subtask.PlanLane(p.lane, len(in.partitions) > 1)
		}
		if in.Generate != nil {
			p.generator = in.Generate(i)
		}
		in.setAlarm(p, timeoutAlarm, in.Timeout)
		in.setAlarm(p, tickAlarm, p.generator.Period)
	}
}

// Save implements flow.Saver. As in Flink, generators start afresh, and so do
// the timeouts.
func (in *Input[T]) Save() func() {
	merged := in.valve.Clone()
	saved := make([]progress, len(in.partitions))
	for i := range saved {
		saved[i] = in.partitions[i].progress
	}
	return func() {
		in.valve = merged.Clone()
		for i := range saved {
			in.partitions[i].progress = saved[i]
		}
	}
}

func (in *Input[T]) deliver(p *partition[T], at int64, values []T) {
	if p.idle || in.Timeout > 0 {
		in.wake(p)
	}
	in.sent += len(values)
	i := 0
	defer func() {
		if i < len(values) {
			in.Node.BlameRecord(values[i])
		}
	}()
	timeOf, emit, onRecord, run := in.TimeOf, in.emit, p.generator.OnRecord, in.Node.Runtime.Trace
	if at != millis.None {
		timeOf = nil
	}
	for ; i < len(values); i++ {
		if timeOf != nil {
			at = millis.From(timeOf(values[i]))
		}
		if run != nil {
			run.Add(trace.Event{Kind: trace.Sent, Node: in.Node.ID, Text: show.Brief(values[i]), At: at})
		}
		emit(values[i], flow.Stamp{At: at})
		if onRecord != nil {
			in.raise(p, onRecord(values[i], at))
		}
	}
}

func (in *Input[T]) deliverSignal(p *partition[T], signal valve.Signal) {
	switch signal.Kind {
	case valve.Watermark:
		in.checkRising(p, p.watermark, signal.At)
		in.wake(p)
		in.raise(p, signal.At)
	case valve.Idle:
		p.idle = true
		in.pass(p, signal)
	default:
		in.end(p)
	}
}

func (in *Input[T]) wake(p *partition[T]) {
	in.setAlarm(p, timeoutAlarm, in.Timeout)
	if p.idle {
		p.idle = false
		in.pass(p, valve.Signal{Kind: valve.Active})
	}
}

func (in *Input[T]) raise(p *partition[T], watermark int64) {
	if watermark > p.watermark && !p.idle {
		p.watermark = watermark
		in.pass(p, valve.Signal{Kind: valve.Watermark, At: watermark})
	}
}

// pass drops what batch mode has no use for: all but the end.
func (in *Input[T]) pass(p *partition[T], signal valve.Signal) {
	if !in.Node.Runtime.Batch {
		in.valve.Accept(p.index, signal, in.subtask.Signal)
	}
}

// end takes a partition out of the merge. Only the last sends the final
// watermark, which would otherwise pass as soon as the others were idle.
func (in *Input[T]) end(p *partition[T]) {
	p.ended = true
	last := false
	in.valve.Accept(p.index, valve.Signal{Kind: valve.End}, func(valve.Signal) { last = true })
	if !last {
		in.pass(p, valve.Signal{Kind: valve.Idle})
		return
	}
	in.wake(p)
	if in.subtask.Watermark < millis.End {
		in.subtask.Signal(valve.Signal{Kind: valve.Watermark, At: millis.End})
	}
	in.subtask.Signal(valve.Signal{Kind: valve.End})
}

// Finish implements flow.Source.
func (in *Input[T]) Finish(hold func(*schedule.Lane, *schedule.Item, schedule.Step)) {
	for i := range in.partitions {
		switch p := &in.partitions[i]; {
		case p.ended:
		case hold == nil:
			in.end(p)
		default:
			e := &heldEnd[T]{heldStep[T]{in: in, p: p}}
			hold(p.lane, &e.Item, e)
		}
	}
}

// setAlarm moves one of a partition's alarms to after from now, if that is not 0.
func (in *Input[T]) setAlarm(p *partition[T], alarm, after int64) {
	if after == 0 {
		return
	}
	if in.alarms == nil {
		group := &keyed.Group[int, int64]{}
		group.Open([]*flow.Subtask{in.subtask})
		in.alarms = &group.Stores[0]
		in.alarms.OnTimer = in.ring
	}
	store := in.alarms
	slot, _ := store.Slot(store.Cell(p.index), alarm)
	if at := in.Node.Runtime.Now() + after; slot.Value != at {
		store.DeleteTimers(slot)
		store.SetTimer(slot, timers.Processing, at)
		slot.Value = at
	}
}

func (in *Input[T]) ring(slot *keyed.Slot[int, int64], _ timers.Domain, _ int64) {
	switch p := &in.partitions[slot.Key()]; {
	case p.ended:
	case slot.ID == timeoutAlarm:
		in.deliverSignal(p, valve.Signal{Kind: valve.Idle})
	default:
		in.setAlarm(p, tickAlarm, p.generator.Period)
		in.raise(p, p.generator.OnTick())
	}
}
