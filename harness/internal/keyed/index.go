package keyed

import "hash/maphash"

// index finds a key's cell, by linear probing in a table at most half full. It
// takes about half the time of a map, which is most of what a record costs, and
// needs no deletion: a sweep rebuilds it. Its order never shows.
type index[K comparable, V any] struct {
	table []place[K, V]
	seed  maphash.Seed
}

type place[K comparable, V any] struct {
	hash uint64
	cell *Cell[K, V]
}

// find returns the key's cell, or nil and the hash to add one under.
func (x *index[K, V]) find(key K) (*Cell[K, V], uint64) {
	hash := maphash.Comparable(x.seed, key)
	mask := uint64(len(x.table) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if p := x.table[i]; p.cell == nil || p.hash == hash && p.cell.Key == key {
			return p.cell, hash
		}
	}
}

func (x *index[K, V]) add(c *Cell[K, V]) {
	mask := uint64(len(x.table) - 1)
	i := c.hash & mask
	for x.table[i].cell != nil {
		i = (i + 1) & mask
	}
	x.table[i] = place[K, V]{c.hash, c}
}

// rebuild indexes cells in a table of this size, a power of two.
func (x *index[K, V]) rebuild(cells []*Cell[K, V], size int) {
	if size == len(x.table) {
		clear(x.table)
	} else {
		x.table = make([]place[K, V], size)
	}
	for _, c := range cells {
		x.add(c)
	}
}
