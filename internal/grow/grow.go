// Package grow spreads the cost of allocation over many records.
package grow

import "slices"

// Append is append for a slice that may get large: it doubles, where the
// built-in would copy everything several times as often.
func Append[T any](s []T, v T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, max(len(s), 4))
	}
	return append(s, v)
}

// Slab hands out parts of arrays that double up to a limit, so a tiny test
// allocates little and a large one seldom. The zero value is ready.
type Slab[T any] struct {
	rest []T
	size int
}

const maxSlab = 512

// Take returns n zero values that belong to the caller, with no room after them.
func (s *Slab[T]) Take(n int) []T {
	if n > len(s.rest) {
		if n > maxSlab/4 {
			return make([]T, n)
		}
		s.size = min(max(2*s.size, 4, n), maxSlab)
		s.rest = make([]T, s.size)
	}
	part := s.rest[:n:n]
	s.rest = s.rest[n:]
	return part
}

// Pool is a Slab of single values that takes them back. The zero value is ready.
type Pool[T any] struct {
	slab Slab[T]
	free []*T
}

// Get returns a zero value, or one given to Put, as it was.
func (p *Pool[T]) Get() *T {
	if n := len(p.free) - 1; n >= 0 {
		v := p.free[n]
		p.free = p.free[:n]
		return v
	}
	return &p.slab.Take(1)[0]
}

// Put keeps v for a later Get.
func (p *Pool[T]) Put(v *T) { p.free = Append(p.free, v) }

// Copy returns a copy of values from the slab, or nil if there are none.
func (s *Slab[T]) Copy(values []T) []T {
	if len(values) == 0 {
		return nil
	}
	part := s.Take(len(values))
	copy(part, values)
	return part
}

// Extend lengthens *list by one, moving it into the slab if it is full, and
// returns the new element for the caller to set.
func (s *Slab[T]) Extend(list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		s.enlarge(list)
	}
	*list = (*list)[:n+1]
	return &(*list)[n]
}

func (s *Slab[T]) enlarge(list *[]T) {
	larger := s.Take(max(2*len(*list), 1))
	*list = larger[:copy(larger, *list)]
}

// Reuse empties a list, and lets go of its array if that is large.
func Reuse[T any](list []T) []T {
	if cap(list) > 8*maxSlab {
		return nil
	}
	return list[:0]
}
