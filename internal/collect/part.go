package collect

import "slices"

// Entry is a stored value with its event time.
type Entry[T any] struct {
	Value T
	At    int64
}

// Part is the entries of a chunk from some place on. What they mostly have in
// common is kept only where it changes.
type Part[T any] struct {
	chunk []Entry[T]
	marks []mark
	from  int
}

// mark holds for the chunk's entries from index to the next mark. Before the
// first, they have no origin and are subtask 0's.
type mark struct {
	index, subtask int32
	origin         *Origin
}

// Run is consecutive entries that differ only in value and time.
type Run[T any] struct {
	Entries []Entry[T]
	Origin  *Origin
	Subtask int
}

// Entries returns all of the part.
func (p *Part[T]) Entries() []Entry[T] { return p.chunk[p.from:] }

// Runs yields the part run by run.
func (p *Part[T]) Runs(yield func(Run[T]) bool) {
	from, current := p.from, mark{}
	next, _ := slices.BinarySearchFunc(p.marks, from+1, func(m mark, index int) int { return int(m.index) - index })
	if next > 0 {
		current = p.marks[next-1]
	}
	for _, m := range p.marks[next:] {
		if !yield(Run[T]{p.chunk[from:m.index], current.origin, int(current.subtask)}) {
			return
		}
		from, current = int(m.index), m
	}
	yield(Run[T]{p.chunk[from:], current.origin, int(current.subtask)})
}
