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
	open    Part[T]   // the chunk being filled, from its first unpublished entry
	full    []Part[T] // earlier chunks, not yet published
	origin  *Origin
	subtask int
}

// Port returns the function that adds one subtask's records.
func (w *Writer[T]) Port(subtask int) func(T, Stamp) {
	return func(v T, stamp Stamp) {
		if len(w.open.chunk) == cap(w.open.chunk) || stamp.Origin != w.origin || subtask != w.subtask {
			w.prepare(stamp.Origin, subtask)
		}
		n := len(w.open.chunk)
		w.open.chunk = w.open.chunk[:n+1]
		e := &w.open.chunk[n]
		e.Value, e.At = v, stamp.At
	}
}

// prepare makes room for an entry, and notes where it is from if that has changed.
func (w *Writer[T]) prepare(origin *Origin, subtask int) {
	if size := cap(w.open.chunk); len(w.open.chunk) == size {
		if w.Pending() {
			w.full = append(w.full, w.open)
		}
		w.open = Part[T]{chunk: make([]Entry[T], 0, min(max(2*size, firstChunk), lastChunk)), marks: make([]mark, 0, len(w.open.marks))}
		w.origin, w.subtask = nil, 0
	}
	if origin != w.origin || subtask != w.subtask {
		w.origin, w.subtask = origin, subtask
		w.open.marks = grow.Append(w.open.marks, mark{int32(len(w.open.chunk)), int32(subtask), origin})
	}
}

// Pending reports whether there are records to publish.
func (w *Writer[T]) Pending() bool { return w.open.from < len(w.open.chunk) }

// Discard forgets the records that have not been published.
func (w *Writer[T]) Discard() { *w = Writer[T]{} }

// Len counts the records that have not been published.
func (w *Writer[T]) Len() int {
	n := len(w.open.Entries())
	for _, part := range w.full {
		n += len(part.Entries())
	}
	return n
}
