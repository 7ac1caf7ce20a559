package keyed

import (
	"hash/maphash"
	"math/bits"
)

// index finds a key's cell, by linear probing. Finding the key is the largest
// part of what a record costs, and this is faster than a map. It needs no
// deletion, since a sweep rebuilds it, and its order never shows.
type index[K comparable, V any] struct {
	table []*Cell[K, V]
	seed  maphash.Seed
}

// capacity is how many keys a table of this size takes. One of middling size is
// kept sparse, where a probe that misses costs more than the memory.
func capacity(size int) int {
	if size <= 16 || size > 1<<16 {
		return size / 2
	}
	return max(size/8, 8)
}

// find returns the key's cell. If there is none it adds one if create is set, and
// else returns nil. It hashes short strings and integers itself, since the calls
// through maphash would take longer than all the rest.
func (st *Store[K, V]) find(key K, create bool) *Cell[K, V] {
	x := &st.index
	var hash uint64
	if s, ok := any(key).(string); ok && len(s) >= 4 && len(s) <= 16 {
		hash = hashShort(s)
	} else if n, ok := any(key).(int); ok {
		hash = fold(uint64(n), 0)
	} else {
		hash = maphash.Comparable(x.seed, key)
	}
	for i := hash; ; i++ {
		c := x.table[i&uint64(len(x.table)-1)]
		if c == nil && create {
			return st.add(key, hash)
		}
		if c == nil || c.hash == hash && c.Key == key {
			return c
		}
	}
}

// hashShort reads 4 to 16 bytes as four words, which overlap if they must.
func hashShort(s string) uint64 {
	word := func(at int) uint64 {
		w := s[at : at+4]
		return uint64(uint32(w[0]) | uint32(w[1])<<8 | uint32(w[2])<<16 | uint32(w[3])<<24)
	}
	middle, last := len(s)>>3<<2, len(s)-4
	return fold(word(0)<<32|word(middle), word(last)<<32|word(last-middle)+uint64(last))
}

// fold mixes two words by multiplying them and folding the product's halves.
// The constants are the fractional bits of the golden ratio and of pi.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0x243f6a8885a308d3)
	return high ^ low
}

func (x *index[K, V]) add(c *Cell[K, V]) {
	mask := uint64(len(x.table) - 1)
	i := c.hash & mask
	for x.table[i] != nil {
		i = (i + 1) & mask
	}
	x.table[i] = c
}

// rebuild indexes cells in a table of this size, a power of two.
func (x *index[K, V]) rebuild(cells []*Cell[K, V], size int) {
	if size == len(x.table) {
		clear(x.table)
	} else {
		x.table = make([]*Cell[K, V], size)
	}
	for _, c := range cells {
		x.add(c)
	}
}
