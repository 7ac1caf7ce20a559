package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/sink"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/testsink"
)

// Collect gathers a stream's records. A step's records show when the step ends,
// and the sink's first read starts the pipeline.
func Collect[T any](in Stream[T], opts ...OperatorOption) *testsink.Sink[T] {
	from, out, c := flow.StreamOf(in), new(testsink.Sink[T]), new(sink.Collect)
	n := newNode(from, "collect", opts)
	c.Add(n, from, out, false, collect.Port[T](&c.Writer))
	n.Test().Helper()
	n.Refuse()
	return out
}

// CollectCommitted is Collect as an exactly-once sink: a record shows once a
// Checkpoint or Finish commits it, and never if a Crash comes first.
func CollectCommitted[T any](in Stream[T], opts ...OperatorOption) *testsink.Sink[T] {
	from, out, c := flow.StreamOf(in), new(testsink.Sink[T]), new(sink.Collect)
	n := newNode(from, "committed", opts)
	c.Add(n, from, out, true, collect.Port[T](&c.Writer))
	n.Test().Helper()
	n.Refuse()
	return out
}

// ForEach calls f with each record, during the step that causes it.
func ForEach[T any](in Stream[T], f func(T), opts ...OperatorOption) {
	from := flow.StreamOf(in)
	n := newNode(from, "foreach", opts)
	n.Require("f", f == nil)
	sink.Each(n, from, func(v any) { f(*v.(*T)) })
	n.Test().Helper()
	n.Refuse()
}

// Print writes each record to standard output on a line of its own: a string as
// it is, and anything else as reports show it. With several subtasks the line
// starts with the subtask's index and ">".
func Print[T any](in Stream[T], opts ...OperatorOption) {
	from := flow.StreamOf(in)
	n := newNode(from, "print", opts)
	sink.Print(n, from)
	n.Test().Helper()
	n.Refuse()
}

// Writer is one subtask of a sink of your own, with Flink's life cycle. An error
// from any method fails the test, or is returned by [Harness.Try].
type Writer[T any] interface {
	// Write takes a record and its event time, which is zero if it has none.
	Write(v T, at time.Time) error
	// Flush is called at each checkpoint with false, and once with true when
	// the sink's input has ended.
	Flush(endOfInput bool) error
	// Close is called once, last: by Finish, Cancel or Crash, or when the test
	// ends. Only Finish flushes first, and Crash ignores the error.
	Close() error
}

// Committer is a Writer that takes part in a two-phase commit. Checkpoints are
// numbered from 1, and Finish counts as the last.
type Committer interface {
	// Prepare follows each Flush, so the last comes when the input ends, with the
	// number of the next checkpoint. If it fails, the checkpoint is not taken.
	Prepare(checkpoint int) error
	// Commit is called once a prepared checkpoint is taken. As in Flink, a restart
	// from that checkpoint calls it again, on the new writers, whether or not it
	// failed the first time. So committing twice must do no harm.
	Commit(checkpoint int) error
}

// WriterInfo says which writer is wanted.
type WriterInfo struct {
	Subtask, Parallelism int
	// Restored is the checkpoint that the pipeline restarts from, or 0 at first.
	Restored int
}

// WriteTo sends a stream to a sink of your own. open makes a writer for each
// subtask when the pipeline starts, and again after a crash. A writer that is
// also a [Committer] hears of checkpoints.
func WriteTo[T any](in Stream[T], open func(WriterInfo) (Writer[T], error), opts ...OperatorOption) {
	from := flow.StreamOf(in)
	n := newNode(from, "writer", opts)
	n.Require("open", open == nil)
	sink.Write(n, from, func(subtask int) (sink.Writer, error) {
		return open(WriterInfo{subtask, n.Runtime.Parallelism, n.Runtime.Restart.Checkpoint})
	}, func(w sink.Writer, v any, at time.Time) error { return w.(Writer[T]).Write(*v.(*T), at) })
	n.Test().Helper()
	n.Refuse()
}
