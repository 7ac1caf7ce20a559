// Package sink holds the operators that end a pipeline.
package sink

import (
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Collect fills a log, and publishes each step's records when the step ends.
type Collect[T any] struct {
	flow.Link
	Log *collect.Log[T]

	in        flow.Inlet[T]
	writer    collect.Writer[T]
	moved     bool
	watermark atomic.Int64 // as of the last step
}

// NewCollect returns the operator of n.
func NewCollect[T any](n *flow.Node, from flow.Streamer[T]) *Collect[T] {
	n.Role = flow.Collector
	c := &Collect[T]{Link: flow.Link{Node: n}}
	c.Log = collect.Linked[T](c)
	c.in.Init(n, from, nil)
	c.watermark.Store(millis.None)
	return c
}

// Open implements flow.Operator.
func (c *Collect[T]) Open(subtasks []*flow.Subtask) {
	c.moved = c.Node.Runtime.LastCheckpoint() > 0
	for _, s := range subtasks {
		s.OnSignal = func(valve.Signal) { c.moved = true }
		c.in.Bind(s, traced(c.Node, c.writer.Port(s.Index)))
	}
}

// Publish implements flow.Publisher.
func (c *Collect[T]) Publish() {
	c.Log.Publish(&c.writer)
	c.publishWatermark()
}

func (c *Collect[T]) publishWatermark() {
	if c.moved {
		c.moved = false
		c.watermark.Store(c.Node.Watermark())
	}
}

// Watermark implements link.Source, without waiting for a step to end.
func (c *Collect[T]) Watermark() time.Time {
	c.Sync()
	return millis.Time(c.watermark.Load())
}

// Committed is a Collect that publishes only what a checkpoint commits.
type Committed[T any] struct {
	*Collect[T]
	prepared int
}

// Open implements flow.Operator. A crash loses the records since the last
// checkpoint, but not those of one that was saved and had yet to commit.
func (c *Committed[T]) Open(subtasks []*flow.Subtask) {
	if c.prepared > 0 && c.prepared == c.Node.Runtime.LastCheckpoint() {
		c.Commit(c.prepared)
	}
	c.writer.Discard()
	c.prepared = 0
	c.Collect.Open(subtasks)
}

// Publish implements flow.Publisher.
func (c *Committed[T]) Publish() { c.publishWatermark() }

// Prepare implements flow.Committer.
func (c *Committed[T]) Prepare(checkpoint int) { c.prepared = checkpoint }

// Commit implements flow.Committer.
func (c *Committed[T]) Commit(int) {
	c.Log.Publish(&c.writer)
	c.prepared = 0
}

// Explain implements flow.Explainer.
func (c *Committed[T]) Explain(r *flow.Report) {
	if held := c.writer.Len(); held > 0 {
		r.Section("holds %s that nothing has committed", show.Count(held, "record"))
		r.Line("call Checkpoint or Finish")
	}
}

// traced has port's records noted as outputs, if the run is recorded.
func traced[T any](n *flow.Node, port flow.Emit[T]) flow.Emit[T] {
	run := n.Runtime.Trace
	if run == nil {
		return port
	}
	return func(v T, stamp flow.Stamp) {
		run.Add(trace.Event{Kind: trace.Output, Node: n.ID, Text: show.Value(v), At: stamp.At})
		port(v, stamp)
	}
}
