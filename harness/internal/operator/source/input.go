// Package source is the operator that a test feeds: it checks each step, stamps
// records, and passes on what the test says of its partitions' watermarks.
package source

import (
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/harness/internal/watermark"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
)

// Input is a source of records. Set-up may change its exported fields
// until the pipeline starts.
type Input struct {
	Node *flow.Node
	Out  *flow.Outlet
	// Record is where each record is put as it is sent.
	Record any
	// UserTimeOf is nil, or the func(T) time.Time that timeOf calls.
	UserTimeOf any
	timeOf     func(record any) time.Time
	Strategy   watermark.Strategy
	// Elements, if valid, is a slice that is sent when the pipeline starts. The input
	// then closes.
	Elements reflect.Value

	driver     *driver.Driver
	partitions []partition
	first      [1]partition
	turn       int
	sent       int
	sending    int // the partition of the records under way

	emit  flow.Emit
	marks watermark.Emitter
}

type partition struct {
	index int
	lane  *schedule.Lane // only under an Explorer
	// What the test has said, which may not have been delivered yet.
	closed   bool
	promised int64
}

// Add makes the operator of n. record points to a value of the records' type, and
// elements is nil or a slice of them.
func Add(n *flow.Node, record, elements any) *Input {
	in := &Input{Node: n, driver: driver.Of(n.Runtime), Out: n.OutletOf(record), Record: record, Elements: reflect.ValueOf(elements)}
	in.partitions, in.first[0].promised = in.first[:], millis.None
	n.Single, n.Source, n.Origins = true, in, in.origins
	n.Add(in)
	return in
}

// Explain implements flow.Operator.
func (*Input) Explain(*why.Report) {}

// Name implements link.Input.
func (in *Input) Name() string { return in.Node.Name }

// Type implements link.Input.
func (in *Input) Type() reflect.Type { return in.Out.Stream().Type() }

// Partitions implements link.Input.
func (in *Input) Partitions() int { return len(in.partitions) }

// Sent implements flow.Source.
func (in *Input) Sent() int { return in.sent }

// Start implements flow.Source.
func (in *Input) Start() bool {
	if !in.Elements.IsValid() {
		return false
	}
	in.send(link.AllPartitions, millis.None, in.Elements.Len(), in.listed(in.Elements))
	in.signal(link.AllPartitions, valve.Signal{Kind: valve.End})
	in.Elements = reflect.Zero(in.Elements.Type())
	return true
}

// Records puts those of a step's records whose indexes are in [from, to) in the input's
// Record, one by one, and emits each with the time at. If that is none, it gives them the
// input's event time.
type Records func(from, to int, at int64, emit flow.Emit)

// listed returns the Records of a slice.
func (in *Input) listed(list reflect.Value) Records {
	return func(from, to int, at int64, emit flow.Emit) {
		for i := from; i < to; i++ {
			reflect.ValueOf(in.Record).Elem().Set(list.Index(i))
			emit(in.Record, in.stamp(in.Record, at))
		}
	}
}

func (in *Input) stamp(record any, at int64) flow.Stamp {
	if at == millis.None && in.timeOf != nil {
		at = millis.From(in.timeOf(record))
	}
	return flow.Stamp{At: at}
}

// Send is the step that sends count records. They take the time at, unless that is zero.
func (in *Input) Send(verb string, partition int, at time.Time, count int, records Records) error {
	return in.Node.Runtime.Feed(verb, func() { in.send(partition, millis.From(at), count, records) })
}

// SendValue implements link.Input.
func (in *Input) SendValue(partition int, at time.Time, value any) error {
	list := reflect.MakeSlice(reflect.SliceOf(in.Type()), 1, 1)
	if value != nil { // a nil interface is the zero record
		list.Index(0).Set(reflect.ValueOf(value))
	}
	return in.Send("Send", partition, at, 1, in.listed(list))
}

// Watermark implements link.Input.
func (in *Input) Watermark(partition int, at time.Time) error {
	return in.step("Watermark", partition, valve.Signal{Kind: valve.Watermark, At: millis.From(at)})
}

// Idle implements link.Input.
func (in *Input) Idle(partition int) error {
	return in.step("Idle", partition, valve.Signal{Kind: valve.Idle})
}

// Close implements link.Input.
func (in *Input) Close(partition int) error {
	return in.step("Close", partition, valve.Signal{Kind: valve.End})
}

func (in *Input) step(verb string, partition int, signal valve.Signal) error {
	return in.Node.Runtime.Feed(verb, func() { in.signal(partition, signal) })
}

func (in *Input) send(partition int, at int64, count int, records Records) {
	rt := in.Node.Runtime
	dealing := partition == link.AllPartitions && len(in.partitions) > 1
	for i := 0; i < count; i++ {
		if dealing {
			if partition, in.turn = in.turn, in.turn+1; in.turn == len(in.partitions) {
				in.turn = 0
			}
		}
		switch p := in.open(max(partition, 0)); {
		case rt.Scheduler != nil:
			records(i, i+1, 0, func(any, flow.Stamp) {}) // it is stamped when it is delivered
			in.holdRecord(p, at)
		case dealing:
			in.deliver(p, at, in.Record, i, i+1, records)
		default:
			in.deliver(p, at, in.Record, i, count, records)
			i = count
		}
	}
	in.driver.Release()
}

func (in *Input) open(index int) *partition {
	p := &in.partitions[index]
	if p.closed {
		advice := "take this step before Close"
		if in.Elements.IsValid() {
			advice = "Elements closes its input when the pipeline starts, so use Source to send step by step"
		}
		in.Node.Runtime.Mistake("input %s is closed; %s", in.label(p), advice)
	}
	return p
}

// signal takes a step other than a send on one partition, or on each open one.
func (in *Input) signal(partition int, signal valve.Signal) {
	rt := in.Node.Runtime
	if signal.Kind == valve.Watermark && signal.At == millis.None {
		rt.Mistake("the watermark for input %s is the zero time.Time; pass a time such as clock.At(5*time.Second)", in.label(&in.partitions[0]))
	}
	targets := in.partitions
	if partition != link.AllPartitions {
		targets = targets[partition : partition+1]
	}
	taken := false
	for i := range targets {
		p := &targets[i]
		if p.closed {
			continue
		}
		before := p.promised
		if signal.Kind == valve.Watermark {
			in.checkRising(p, p.promised, signal.At)
			p.promised = signal.At
		}
		p.closed, taken = signal.Kind == valve.End, true
		if rt.Scheduler != nil {
			in.holdSignal(p, signal, before)
		} else {
			in.deliverSignal(p, signal)
		}
	}
	if !taken && signal.Kind != valve.End {
		in.open(targets[0].index)
	}
	in.driver.Release()
}

func (in *Input) checkRising(p *partition, last, next int64) {
	if next < last {
		in.Node.Runtime.Mistake("input %s is already at %s, and a watermark cannot fall to %s; to test late data, send a record with the earlier time",
			in.label(p), why.Time(last), why.Time(next))
	}
}

// label names a partition in messages.
func (in *Input) label(p *partition) string {
	label := strconv.Quote(in.Node.Name)
	if in.Node.Name == "" {
		label = in.Node.Label()
	}
	if len(in.partitions) > 1 {
		label += fmt.Sprintf(" partition %d", p.index)
	}
	return label
}

func (in *Input) origins() (origins []why.Origin) {
	advice := "send it a watermark, mark it idle, or call Finish"
	if in.Strategy.Generate != nil {
		advice = "send it a later record or a watermark, mark it idle, or call Finish"
	}
	for i := range in.partitions {
		if !in.marks.Closed(i) {
			origins = append(origins, in.marks.Origin(i, in.label(&in.partitions[i]), advice))
		}
	}
	return origins
}
