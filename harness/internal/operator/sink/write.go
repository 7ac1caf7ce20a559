package sink

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/recovery"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
)

// Writer is a harness.Writer without the method that knows its records' type.
type Writer interface {
	Flush(endOfInput bool) error
	Close() error
}

// Committer is harness.Committer.
type Committer interface {
	Prepare(checkpoint int) error
	Commit(checkpoint int) error
}

// writing drives a user's writers, one for each subtask.
type writing struct {
	flow.Stateless
	node     *flow.Node
	recovery *recovery.Recovery
	in       *flow.Inlet
	open     func(subtask int) (Writer, error)
	write    func(w Writer, record any, at time.Time) error
	writers  []Writer
	ended    bool
	failed   bool // by Explore, so the writers get no more calls
	prepared int  // the last checkpoint that the writers were prepared for
}

// Write makes n a sink whose writers come from open.
func Write(n *flow.Node, from *flow.Stream, open func(subtask int) (Writer, error), write func(w Writer, record any, at time.Time) error) {
	w := &writing{node: n, recovery: &driver.Of(n.Runtime).Recovery, in: n.Inlet(from, nil), open: open, write: write}
	n.Role, n.Prepare, n.Commit, n.Close = flow.Effect, w.prepare, w.commit, w.close
	n.Add(w)
}

// Open implements flow.Operator.
func (w *writing) Open(subtasks []*flow.Subtask) {
	n := w.node
	w.ended, w.failed, w.prepared = false, false, 0
	for _, s := range subtasks {
		writer, err := w.open(s.Index)
		if err != nil {
			n.Runtime.Fail(err)
		}
		if writer == nil {
			n.Runtime.Mistake("open returned neither a writer nor an error for subtask %d", s.Index)
		}
		w.writers = append(w.writers, writer)
		s.OnSignal = func(signal valve.Signal) {
			if signal.Kind == valve.End {
				w.ended = true
				w.flush(s.Index, n.Runtime.Restart.Checkpoint+1)
			}
		}
		_, commits := writer.(Committer)
		w.in.Bind(s, traced(n, commits, func(record any, stamp flow.Stamp) {
			if w.fails("Write") {
				n.Trace(trace.Refused)
				return
			}
			n.Begin(s.Index, record)
			at := millis.Time(stamp.At)
			if stamp.Origin != nil {
				at = at.Add(time.Duration(stamp.Origin.Nanos))
			}
			if err := w.write(writer, record, at); err != nil {
				n.Runtime.Fail(err)
			}
			n.End()
		}))
	}
}

// fails reports whether Explore has failed this call or an earlier one.
func (w *writing) fails(method string) bool {
	w.failed = w.failed || w.recovery.Fails(w.node, method)
	return w.failed
}

func (w *writing) call(method string, subtask int, f func() error) {
	if method != "Close" && w.fails(method) {
		return
	}
	done := false
	defer func() {
		if !done {
			w.node.Blame(fmt.Sprintf("in %s of subtask %d", method, subtask))
		}
	}()
	if err := f(); err != nil {
		w.node.Runtime.Fail(err)
	}
	done = true
}

// Save implements flow.Operator. As in Flink, a restart commits its checkpoint again,
// since the crash may have come before the first attempt was complete.
func (w *writing) Save() func() {
	prepared := w.prepared
	return func() {
		w.prepared = prepared
		w.commit(w.node.Runtime.Restart.Checkpoint)
	}
}

// flush makes a writer's records ready for a checkpoint: at that checkpoint, or once
// and for all when the input ends.
func (w *writing) flush(subtask, checkpoint int) {
	writer := w.writers[subtask]
	w.call("Flush", subtask, func() error { return writer.Flush(w.ended) })
	if c, ok := writer.(Committer); ok {
		w.call("Prepare", subtask, func() error { return c.Prepare(checkpoint) })
	}
	w.prepared = checkpoint
}

func (w *writing) prepare(checkpoint int) {
	for i := 0; i < len(w.writers) && !w.ended; i++ {
		w.flush(i, checkpoint)
	}
}

func (w *writing) commit(checkpoint int) {
	for i, writer := range w.writers {
		if c, ok := writer.(Committer); ok && checkpoint == w.prepared {
			w.call("Commit", i, func() error { return c.Commit(checkpoint) })
		}
	}
	if checkpoint == w.prepared && !w.failed {
		w.node.Trace(trace.Committed)
	}
}

// close closes every writer, even if one fails, and
// as in Flink an error does not stop a restart.
func (w *writing) close(why flow.Ending) {
	writers := w.writers
	w.writers = nil
	for i, writer := range slices.Backward(writers) {
		defer w.call("Close", i, func() error {
			if err := writer.Close(); why != flow.Crashed {
				return err
			}
			return nil
		})
	}
}
