// Package sink holds the operators that end a pipeline.
package sink

import (
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/inspect"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Collect fills a log. It publishes each step's records when the step ends or, if it is
// an exactly-once sink, when a checkpoint commits them.
type Collect struct {
	inspect.Link
	flow.Stateless
	Writer collect.Writer

	log       *collect.Log
	in        *flow.Inlet
	write     flow.Emit
	committed bool
	prepared  int // the checkpoint that has yet to commit
	moved     bool
	watermark atomic.Int64 // as of the last step
}

// Add makes c the operator of n. write adds a record to c.Writer.
func (c *Collect) Add(n *flow.Node, from *flow.Stream, sink collect.Sink, committed bool, write flow.Emit) {
	c.Node, c.in, c.log, c.committed, c.write = n, n.Inlet(from, nil), collect.Link(sink, c), committed, write
	c.Writer.Type = from.Type()
	c.watermark.Store(millis.None)
	n.Role, n.Publish = flow.Collector, c.publish
	if committed {
		n.Prepare, n.Commit = func(checkpoint int) { c.prepared = checkpoint }, c.commit
	}
	n.Add(c)
}

// Open implements flow.Operator. A crash loses the records that were not committed,
// but not those of a checkpoint that was saved and had yet to commit.
func (c *Collect) Open(subtasks []*flow.Subtask) {
	restored := c.Node.Runtime.Restart.Checkpoint
	if c.committed {
		if c.prepared > 0 && c.prepared == restored {
			c.commit(restored)
		}
		c.Writer.Discard()
		c.prepared = 0
	}
	c.moved = restored > 0
	c.Writer.From(0)
	for _, s := range subtasks {
		s.OnSignal = func(valve.Signal) { c.moved = true }
		write := c.write
		if len(subtasks) > 1 {
			write = func(record any, stamp flow.Stamp) {
				c.Writer.From(s.Index)
				c.write(record, stamp)
			}
		}
		c.in.Bind(s, traced(c.Node, c.committed, write))
	}
}

func (c *Collect) publish() {
	if !c.committed {
		c.log.Publish(&c.Writer)
	}
	if c.moved {
		c.moved = false
		c.watermark.Store(c.Node.Watermark())
	}
}

func (c *Collect) commit(int) {
	c.log.Publish(&c.Writer)
	c.Node.Trace(trace.Committed)
	c.prepared = 0
}

// Watermark implements link.Source, without waiting for a step to end.
func (c *Collect) Watermark() time.Time {
	c.Test().Helper()
	c.Sync()
	return millis.Time(c.watermark.Load())
}

// Explain implements flow.Operator.
func (c *Collect) Explain(r *why.Report) {
	if held := c.Writer.Len(); c.committed && held > 0 {
		r.Section("holds %s that nothing has committed", show.Count(held, "record"))
		r.Line("call Checkpoint or Finish")
	}
}

// traced has port's records noted as outputs, if the run is recorded. pending says that
// they have yet to be committed.
func traced(n *flow.Node, pending bool, port flow.Emit) flow.Emit {
	run := n.Runtime.Trace
	if run == nil {
		return port
	}
	return func(record any, stamp flow.Stamp) {
		if run.Transcribed || run.Drawn() {
			run.Add(trace.Event{Kind: trace.Output, Node: n.ID, Text: show.Value(flow.Value(record)), At: stamp.At, Pending: pending})
		}
		written := false
		defer func() {
			if !written {
				n.Trace(trace.Refused)
			}
		}()
		port(record, stamp)
		written = true
	}
}
