package collect

import "reflect"

// Chunks double from the first size to the last: a tiny test allocates little,
// and a large one never copies what it has collected.
const (
	firstChunk = 4
	lastChunk  = 16384
)

// part is the records of a chunk from some place on. What they mostly have in common
// is kept only where it changes.
type part struct {
	values any     // a []T
	times  []int64 // as long as the chunk is filled
	marks  []mark
	from   int
}

// mark holds for the chunk's records from index to the next mark. Before the
// first, they have no origin and are subtask 0's.
type mark struct {
	index, subtask int32
	origin         *Origin
}

func (p *part) len() int { return len(p.times) - p.from }

// Writer holds one goroutine's records until a Log publishes them.
type Writer struct {
	// Type is that of the records.
	Type reflect.Type

	open    part   // the chunk being filled, from its first unpublished record
	full    []part // earlier chunks, not yet published
	origin  *Origin
	subtask int32
	values  any // a *[]T for Port, which is the open chunk
}

// Port returns the function that adds a *T to w. It is add for a record that needs no preparing.
//
//go:noinline
func Port[T any](w *Writer) func(record any, stamp Stamp) {
	values := new([]T)
	w.values = values
	return func(record any, stamp Stamp) {
		n := len(w.open.times)
		if n >= len(*values) || stamp.Origin != w.origin {
			w.add(record, stamp)
			return
		}
		(*values)[n] = *record.(*T)
		w.open.times = w.open.times[:n+1]
		w.open.times[n] = stamp.At
	}
}

// unknown is the origin of no record, so the next one is prepared for.
var unknown = new(Origin)

// From says which subtask writes the records that follow.
func (w *Writer) From(subtask int) {
	if int32(subtask) != w.subtask {
		w.subtask, w.origin = int32(subtask), unknown
	}
}

// add adds the record that a pointer points to.
func (w *Writer) add(record any, stamp Stamp) {
	w.prepare(stamp.Origin)
	reflect.ValueOf(w.open.values).Index(len(w.open.times)).Set(reflect.ValueOf(record).Elem())
	w.open.times = append(w.open.times, stamp.At)
}

// prepare makes room for a record, and notes where it is from if that has changed.
func (w *Writer) prepare(origin *Origin) {
	open := &w.open
	if size := cap(open.times); len(open.times) == size {
		if w.Pending() {
			w.full = append(w.full, *open)
		}
		size = min(max(2*size, firstChunk), lastChunk)
		*open = part{values: reflect.MakeSlice(reflect.SliceOf(w.Type), size, size).Interface(), times: make([]int64, 0, size), marks: make([]mark, 0, len(open.marks))}
		if w.values != nil {
			reflect.ValueOf(w.values).Elem().Set(reflect.ValueOf(open.values))
		}
	}
	var last mark
	if len(open.marks) > 0 {
		last = open.marks[len(open.marks)-1]
	}
	if origin != last.origin || w.subtask != last.subtask {
		open.marks = append(open.marks, mark{int32(len(open.times)), w.subtask, origin})
	}
	w.origin = origin
}

// Pending reports whether there are records to publish.
func (w *Writer) Pending() bool { return w.open.len() > 0 }

// Discard forgets the records that have not been published.
func (w *Writer) Discard() { *w = Writer{Type: w.Type, values: w.values, origin: unknown} }

// Len counts the records that have not been published.
func (w *Writer) Len() int {
	n := w.open.len()
	for i := range w.full {
		n += w.full[i].len()
	}
	return n
}
