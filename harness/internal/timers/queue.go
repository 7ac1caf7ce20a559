package timers

import (
	"slices"

	"github.com/streamtest/streamtest/internal/grow"
)

// queue orders timers at a constant cost each when they are set in order, as
// most are. The others lie loose until one of them is due; then many are
// sorted into the line together, and a few go into a heap.
type queue[O any] struct {
	line      []Timer[O] // sorted from head on
	head      int
	heap      []Timer[O]
	loose     []Timer[O]
	leastAt   int64 // of loose
	live      int
	abandoned int // cancelled, but still stored
}

func (q *queue[O]) push(t Timer[O]) {
	q.live++
	if n := len(q.line); n > q.head && t.Before(q.line[n-1]) {
		if len(q.loose) == 0 || t.At < q.leastAt {
			q.leastAt = t.At
		}
		q.loose = grow.Append(q.loose, t)
		return
	}
	if len(q.line) == cap(q.line) && q.head > len(q.line)/2 {
		q.compact()
	}
	q.line = grow.Append(q.line, t)
}

func (q *queue[O]) compact() {
	q.line, q.head = slices.Delete(q.line, 0, q.head), 0
}

func (q *queue[O]) peek(d Domain, limit int64) (Timer[O], bool) {
	if len(q.loose) > 0 && q.leastAt <= limit {
		q.arrange()
	}
	for q.live > 0 {
		var t Timer[O]
		switch inLine := q.head < len(q.line); {
		case inLine && (len(q.heap) == 0 || q.line[q.head].Before(q.heap[0])):
			t = q.line[q.head]
		case len(q.heap) > 0:
			t = q.heap[0]
		default:
			return t, false
		}
		if t.At > limit {
			break
		}
		if q.abandoned == 0 || t.pending(d) {
			return t, true
		}
		q.drop(t)
		q.abandoned--
	}
	return Timer[O]{}, false
}

// drop removes t, which is first in the line or in the heap.
func (q *queue[O]) drop(t Timer[O]) {
	if q.head < len(q.line) && q.line[q.head] == t {
		if q.head++; q.head == len(q.line) {
			q.line, q.head = q.line[:0], 0
		}
		return
	}
	last := len(q.heap) - 1
	q.heap[0] = q.heap[last]
	q.heap = q.heap[:last]
	q.down(0)
}

func (q *queue[O]) arrange() {
	if n := len(q.loose); n > 16 && 4*n > len(q.line)-q.head {
		slices.SortFunc(q.loose, Timer[O].Compare)
		q.compact()
		i, j := len(q.line)-1, n-1
		q.line = append(q.line, q.loose...)
		for k := len(q.line) - 1; j >= 0; k-- {
			if i >= 0 && q.loose[j].Before(q.line[i]) {
				q.line[k] = q.line[i]
				i--
			} else {
				q.line[k] = q.loose[j]
				j--
			}
		}
	} else {
		for _, t := range q.loose {
			q.heap = append(q.heap, t)
			q.up(len(q.heap) - 1)
		}
	}
	q.loose = q.loose[:0]
}

func (q *queue[O]) up(i int) {
	for h := q.heap; i > 0 && h[i].Before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (q *queue[O]) down(i int) {
	for h := q.heap; 2*i+1 < len(h); {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].Before(h[child]) {
			child++
		}
		if !h[child].Before(h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
		i = child
	}
}

// cancelled notes that a timer has left its Set, and sweeps the queue once
// most of it is such timers.
func (q *queue[O]) cancelled(d Domain) {
	q.live--
	if q.abandoned++; q.abandoned <= q.live+64 {
		return
	}
	gone := func(t Timer[O]) bool { return !t.pending(d) }
	q.compact()
	q.line = slices.DeleteFunc(q.line, gone)
	q.loose = slices.DeleteFunc(q.loose, gone)
	q.heap = slices.DeleteFunc(q.heap, gone)
	for i := len(q.heap) / 2; i >= 0; i-- {
		q.down(i)
	}
	q.abandoned = 0
}
