package sink

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
)

// Writer is harness.Writer.
type Writer[T any] interface {
	Write(v T, at time.Time) error
	Flush(endOfInput bool) error
	Close() error
}

// Committer is harness.Committer.
type Committer interface {
	Prepare(checkpoint int) error
	Commit(checkpoint int) error
}

// Write drives a user's writers, one for each subtask.
type Write[T any] struct {
	node    *flow.Node
	in      flow.Inlet[T]
	open    func(subtask int) (Writer[T], error)
	writers []Writer[T]
	ended   bool
}

// NewWrite returns the operator of n.
func NewWrite[T any](n *flow.Node, from flow.Streamer[T], open func(subtask int) (Writer[T], error)) *Write[T] {
	n.Role = flow.Effect
	w := &Write[T]{node: n, open: open}
	w.in.Init(n, from, nil)
	return w
}

// Open implements flow.Operator.
func (w *Write[T]) Open(subtasks []*flow.Subtask) {
	n := w.node
	w.ended = false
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
				w.call("Flush", s.Index, func() error { return writer.Flush(true) })
			}
		}
		w.in.Bind(s, traced(n, func(v T, stamp flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, v)
			at := millis.Time(stamp.At)
			if stamp.Origin != nil {
				at = at.Add(time.Duration(stamp.Origin.Nanos))
			}
			if err := writer.Write(v, at); err != nil {
				n.Runtime.Fail(err)
			}
			done = true
		}))
	}
}

func (w *Write[T]) call(method string, subtask int, f func() error) {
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

// Save implements flow.Saver.
func (w *Write[T]) Save() func() {
	ended := w.ended
	return func() { w.ended = ended }
}

// Prepare implements flow.Committer.
func (w *Write[T]) Prepare(checkpoint int) {
	for i, writer := range w.writers {
		if !w.ended {
			w.call("Flush", i, func() error { return writer.Flush(false) })
		}
		if c, ok := writer.(Committer); ok {
			w.call("Prepare", i, func() error { return c.Prepare(checkpoint) })
		}
	}
}

// Commit implements flow.Committer.
func (w *Write[T]) Commit(checkpoint int) {
	for i, writer := range w.writers {
		if c, ok := writer.(Committer); ok {
			w.call("Commit", i, func() error { return c.Commit(checkpoint) })
		}
	}
}

// Close implements flow.Closer. It closes every writer, even if one fails, and
// as in Flink an error does not stop a restart.
func (w *Write[T]) Close(why flow.Ending) {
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
