package flow

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Under an Explorer a wire is a queue of these records and signals.
type heldRecord struct {
	schedule.Item
	wire   *wire
	port   Emit
	record any
	stamp  Stamp
	cause  int // for a picture
}

func held(w wire, port Emit) Emit {
	rt := w.to.Node.Runtime
	return func(record any, stamp Stamp) {
		r := &heldRecord{wire: &w, port: port, record: rt.Clone(record), stamp: stamp, cause: rt.Trace.Cause()}
		rt.Scheduler.Hold(w.lane, &r.Item, r, false)
	}
}

func (r *heldRecord) Deliver() {
	r.wire.deliver(r, r.cause, func() { r.port(r.record, r.stamp) })
}

func (r *heldRecord) String() string {
	return r.wire.describe(show.Value(Value(r.record)) + trace.At(r.stamp.At))
}

type heldSignal struct {
	schedule.Item
	wire   *wire
	signal valve.Signal
	cause  int
}

func (w *wire) holdSignal(signal valve.Signal) {
	n := w.to.Node
	s := &heldSignal{wire: w, signal: signal, cause: n.Runtime.Trace.Cause()}
	n.Runtime.Scheduler.Hold(w.lane, &s.Item, s, signal.Kind == valve.End || n.Role != Transform)
}

func (s *heldSignal) Deliver() {
	s.wire.deliver(s, s.cause, func() { s.wire.to.receive(s.wire.input, s.wire.channel, s.signal) })
}

func (s *heldSignal) String() string { return s.wire.describe(DescribeSignal(s.signal)) }

func (w *wire) describe(what string) string {
	from := w.from.node.Label()
	if isSource(w.from.node) && w.from.node.Name != "" {
		from = w.from.node.Name
	}
	return fmt.Sprintf("%s%s: %s reaches %s%s", from, w.from.node.Which(w.sender), what, w.to.Node.Label(), w.to.Node.Which(w.to.Index))
}

// Which tells a subtask from the node's others in messages, if it has any.
func (n *Node) Which(subtask int) string {
	if len(n.subtasks) == 1 {
		return ""
	}
	return fmt.Sprintf(" subtask %d", subtask)
}

// DescribeRecord is the step that sends v. Transcripts store this text.
func DescribeRecord(v any, at int64) string { return "send " + show.Value(v) + trace.At(at) }

// DescribeSignal is the step that sends s. Transcripts store this text.
func DescribeSignal(s valve.Signal) string {
	if s.Kind == valve.Watermark {
		return "watermark " + show.Time(millis.Time(s.At))
	}
	return [...]string{valve.Idle: "idle", valve.Active: "wake", valve.End: "close"}[s.Kind]
}
