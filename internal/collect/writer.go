package collect

import "github.com/streamtest/streamtest/internal/grow"

// Chunks double from the first size to the last: a tiny test allocates little,
// and a large one never copies what it has collected.
const (
	firstChunk = 4
	lastChunk  = 4096
)

// Writer holds one goroutine's records until a Log publishes them.
// The zero value is ready.
type Writer[T any] struct {
	chunk     []Entry[T]
	origin    *Origin
	subtask   int
	from      int      // where the open run starts in chunk
	sealed    []Run[T] // finished runs, not yet published
	continues bool     // the first unpublished run extends the last published one
}

// Port returns the function that adds one subtask's records.
func (w *Writer[T]) Port(subtask int) func(T, Stamp) {
	return func(v T, stamp Stamp) {
		if len(w.chunk) == cap(w.chunk) || stamp.Origin != w.origin || subtask != w.subtask {
			w.startRun(stamp.Origin, subtask)
		}
		n := len(w.chunk)
		w.chunk = w.chunk[:n+1]
		e := &w.chunk[n]
		e.Value, e.At = v, stamp.At
	}
}

func (w *Writer[T]) startRun(origin *Origin, subtask int) {
	if run := w.open(); len(run.Entries) > 0 {
		w.sealed = grow.Append(w.sealed, run)
	} else if len(w.sealed) == 0 {
		w.continues = false
	}
	if len(w.chunk) == cap(w.chunk) {
		w.chunk = make([]Entry[T], 0, min(max(2*cap(w.chunk), firstChunk), lastChunk))
	}
	w.from, w.origin, w.subtask = len(w.chunk), origin, subtask
}

func (w *Writer[T]) open() Run[T] {
	return Run[T]{w.chunk[w.from:], w.origin, w.subtask}
}

// Pending reports whether there are records to publish.
func (w *Writer[T]) Pending() bool { return w.from < len(w.chunk) }

// Discard forgets the records that have not been published.
func (w *Writer[T]) Discard() { *w = Writer[T]{} }

// Len counts the records that have not been published.
func (w *Writer[T]) Len() int {
	n := len(w.chunk) - w.from
	for _, run := range w.sealed {
		n += len(run.Entries)
	}
	return n
}
