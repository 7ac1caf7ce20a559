// Package source is the operator that a test feeds: it checks each step, stamps
// records, makes watermarks, and merges those of its partitions.
package source

import (
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
)

// Generator makes one partition's watermarks. Its functions return millis.None
// to send none.
type Generator[T any] struct {
	OnRecord func(v T, at int64) int64
	OnTick   func() int64
	Period   int64
}

// Input is a source of records of type T. Set-up may change its exported fields
// until the pipeline starts.
type Input[T any] struct {
	Node     *flow.Node
	Out      flow.Outlet[T]
	TimeOf   func(T) time.Time
	Generate func(partition int) Generator[T]
	Timeout  int64 // after which a silent partition is idle; 0 for never
	// A Bounded input sends Elements when the pipeline starts, and closes.
	Bounded  bool
	Elements []T

	partitions []partition[T]
	first      [1]partition[T]
	turn       int
	sent       int
	flat       *bool // of T, once known

	subtask *flow.Subtask
	emit    flow.Emit[T]
	valve   valve.Valve
	alarms  *keyed.Store[int, int64] // nil until one is set
}

type partition[T any] struct {
	index int
	lane  *schedule.Lane // only under an Explorer
	// What the test has said, which held steps and a crash do not change.
	closed   bool
	promised int64
	// What has been delivered.
	progress
	generator Generator[T]
}

type progress struct {
	watermark   int64
	idle, ended bool
}

// Init makes in, which must not move afterwards, the operator of n.
func (in *Input[T]) Init(n *flow.Node) {
	n.Single = true
	in.Node, in.partitions = n, in.first[:]
	in.first[0].promised = millis.None
	in.Out.Init(n, "")
}

// Split gives the input n partitions.
func (in *Input[T]) Split(n int) {
	in.partitions = make([]partition[T], n)
	for i := range in.partitions {
		in.partitions[i].index, in.partitions[i].promised = i, millis.None
	}
}

// Name implements link.Input.
func (in *Input[T]) Name() string { return in.Node.Name }

// Type implements link.Input.
func (in *Input[T]) Type() reflect.Type { return reflect.TypeFor[T]() }

// Partitions implements link.Input.
func (in *Input[T]) Partitions() int { return len(in.partitions) }

// Sent implements flow.Source.
func (in *Input[T]) Sent() int { return in.sent }

// Start implements flow.Source.
func (in *Input[T]) Start() bool {
	if in.Bounded {
		in.send(link.AllPartitions, millis.None, in.Elements)
		in.signal(link.AllPartitions, valve.Signal{Kind: valve.End})
		in.Elements = nil
	}
	return in.Bounded
}

// Send is a step. Records take the time at, unless that is millis.None.
func (in *Input[T]) Send(verb string, partition int, at int64, values []T) error {
	return in.Node.Runtime.Feed(verb, func() { in.send(partition, at, values) })
}

// SendValue implements link.Input.
func (in *Input[T]) SendValue(partition int, at time.Time, value any) error {
	v, _ := value.(T) // a nil interface is the zero T
	return in.Send("Send", partition, millis.From(at), []T{v})
}

// Watermark implements link.Input.
func (in *Input[T]) Watermark(partition int, at time.Time) error {
	return in.step("Watermark", partition, valve.Signal{Kind: valve.Watermark, At: millis.From(at)})
}

// Idle implements link.Input.
func (in *Input[T]) Idle(partition int) error {
	return in.step("Idle", partition, valve.Signal{Kind: valve.Idle})
}

// Close implements link.Input.
func (in *Input[T]) Close(partition int) error {
	return in.step("Close", partition, valve.Signal{Kind: valve.End})
}

func (in *Input[T]) step(verb string, partition int, signal valve.Signal) error {
	return in.Node.Runtime.Feed(verb, func() { in.signal(partition, signal) })
}

func (in *Input[T]) send(partition int, at int64, values []T) {
	rt := in.Node.Runtime
	dealing := partition == link.AllPartitions && len(in.partitions) > 1
	size := len(values)
	if dealing || rt.Explorer != nil || rt.Trace != nil {
		size = 1
	}
	for ; len(values) > 0; values = values[size:] {
		if dealing {
			if partition, in.turn = in.turn, in.turn+1; in.turn == len(in.partitions) {
				in.turn = 0
			}
		}
		if p := in.open(max(partition, 0)); rt.Holding() {
			in.holdRecords(p, at, values[:size])
		} else {
			in.deliver(p, at, values[:size])
		}
	}
	rt.Release()
}

func (in *Input[T]) open(index int) *partition[T] {
	p := &in.partitions[index]
	if p.closed {
		advice := "take this step before Close"
		if in.Bounded {
			advice = "Elements closes its input when the pipeline starts, so use Source to send step by step"
		}
		in.Node.Runtime.Mistake("input %s is closed; %s", in.label(p), advice)
	}
	return p
}

// signal takes a step other than a send on one partition, or on each open one.
func (in *Input[T]) signal(partition int, signal valve.Signal) {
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
		if rt.Holding() {
			in.holdSignal(p, signal, before)
		} else {
			in.deliverSignal(p, signal)
		}
	}
	if !taken && signal.Kind != valve.End {
		in.open(targets[0].index)
	}
	rt.Release()
}

func (in *Input[T]) checkRising(p *partition[T], last, next int64) {
	if next < last {
		in.Node.Runtime.Mistake("input %s is already at %s, and a watermark cannot fall to %s; to test late data, send a record with the earlier time",
			in.label(p), flow.Time(last), flow.Time(next))
	}
}

// label names a partition in messages.
func (in *Input[T]) label(p *partition[T]) string {
	label := strconv.Quote(in.Node.Name)
	if in.Node.Name == "" {
		label = in.Node.Label()
	}
	if len(in.partitions) > 1 {
		label += fmt.Sprintf(" partition %d", p.index)
	}
	return label
}

// Origins implements flow.Originator.
func (in *Input[T]) Origins() (origins []flow.Origin) {
	advice := "send it a watermark, mark it idle, or call Finish"
	if in.Generate != nil {
		advice = "send it a later record or a watermark, mark it idle, or call Finish"
	}
	for i := range in.partitions {
		if p := &in.partitions[i]; !p.ended {
			origins = append(origins, flow.Origin{Label: in.label(p), Watermark: p.watermark, Idle: p.idle, Silence: "has sent no watermark", Advice: advice})
		}
	}
	return origins
}
