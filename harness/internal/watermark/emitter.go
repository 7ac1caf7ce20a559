// Package watermark makes the watermarks and the idleness of a stream where they
// begin, by the rules of Flink's sources. Each partition has a generator and a
// timeout, and the stream's watermark is the least of those that are not idle.
package watermark

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
)

// Emitter sends one subtask's watermarks, idleness and end. It is opened again
// after each restart, and must not move.
type Emitter struct {
	subtask *flow.Subtask
	live    merge
	// lost is the merge that an Explorer's own crash threw away. It sends
	// nothing, but follows the steps that come after, until it is given back.
	lost  *merge
	idle  bool  // as last sent
	began int64 // generators tick at multiples of their period from this time
}

// Open starts afresh: as in Flink, no watermark or idleness survives a restart.
func (e *Emitter) Open(s *flow.Subtask, strategy *Strategy, partitions int) {
	rt := s.Node.Runtime
	if rt.Restart.Inserted && e.lost == nil {
		rt.Restart.Owed = append(rt.Restart.Owed, e.giveBack)
		lost := e.live
		e.lost, lost.emitter = &lost, nil
	}
	if !rt.Restart.Inserted {
		e.began = rt.Now()
	}
	e.subtask, e.idle = s, false
	e.live.open(e, strategy, partitions)
}

// giveBack puts the stream where it would be if there had been no crash.
func (e *Emitter) giveBack() {
	lost := e.lost
	if e.lost = nil; e.live.remaining == 0 {
		return
	}
	clocked := e.live.clocked
	e.live, e.live.emitter = *lost, e
	if e.live.clocked = clocked; lost.alarms.Len() > 0 {
		e.live.useClock()
	}
	e.send(lost.watermark, lost.idle)
}

// send tells downstream what has changed. A watermark wakes the stream, if only
// for as long as it takes to pass.
func (e *Emitter) send(watermark int64, idle bool) {
	if e.lost != nil && watermark < millis.End {
		watermark = min(watermark, e.lost.watermark) // an inserted crash may only hold the stream back
	}
	if watermark > e.subtask.Watermark {
		e.setIdle(false)
		e.subtask.Send(valve.Signal{Kind: valve.Watermark, At: watermark})
	}
	e.setIdle(idle)
}

func (e *Emitter) setIdle(idle bool) {
	if idle == e.idle {
		return
	}
	kind := valve.Active
	if e.idle = idle; idle {
		kind = valve.Idle
	}
	e.subtask.Send(valve.Signal{Kind: kind})
}

// following reports whether the lost merge is to hear of the step under way.
func (e *Emitter) following() bool { return e.lost != nil && !e.subtask.Node.Runtime.Restart.Replaying }

// Resume precedes a partition's records. It ends the idleness that a step declared.
func (e *Emitter) Resume(partition int) {
	if e.following() {
		e.lost.resume(partition)
	}
	e.live.resume(partition)
}

// Record follows each record.
func (e *Emitter) Record(partition int, record any, at int64) {
	if e.following() {
		e.lost.record(partition, record, at)
	}
	e.live.record(partition, record, at)
}

// Signal takes the watermark, idleness or end that a step declares for a partition.
func (e *Emitter) Signal(partition int, signal valve.Signal) {
	if e.following() {
		e.lost.signal(partition, signal)
	}
	if e.live.signal(partition, signal); e.live.remaining == 0 {
		e.send(millis.End, false)
		e.subtask.Send(valve.Signal{Kind: valve.End})
	}
}

// Close ends a partition. After the last come the final watermark and the end.
func (e *Emitter) Close(partition int) { e.Signal(partition, valve.Signal{Kind: valve.End}) }

// Closed reports whether a partition has ended.
func (e *Emitter) Closed(partition int) bool { return e.live.partitions[partition].closed }

// Watermark returns a partition's own watermark.
func (e *Emitter) Watermark(partition int) int64 { return e.live.partitions[partition].watermark }

// Origin describes a partition that has not ended, for an explanation.
func (e *Emitter) Origin(partition int, label, advice string) why.Origin {
	p := &e.live.partitions[partition]
	o := why.Origin{Label: label, Watermark: p.watermark, Idle: p.idle, Silence: "has sent no watermark", Advice: advice}
	if e.subtask.Watermark == millis.End {
		o.Watermark = millis.End // it may have ended before the restart, and not run since
	}
	if e.subtask.Node.Runtime.Restart.Happened {
		o.Silence += " since the restart, which no watermark or idleness survives"
	}
	return o
}
