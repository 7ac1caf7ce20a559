package keyed

import (
	"fmt"
	"testing"
)

// Keys with a pattern must not crowd into one part of the table.
func TestPatternedKeysSpread(t *testing.T) {
	const keys, size = 1 << 15, 1 << 16
	for name, hash := range map[string]func(i int) uint64{
		"counting":     func(i int) uint64 { return fold(uint64(i), 0) },
		"thousands":    func(i int) uint64 { return fold(uint64(i)*1000, 0) },
		"high bits":    func(i int) uint64 { return fold(uint64(i)<<40, 0) },
		"short names":  func(i int) uint64 { return hashShort(fmt.Sprint("key-", i)) },
		"padded ids":   func(i int) uint64 { return hashShort(fmt.Sprintf("%016d", i)) },
		"same endings": func(i int) uint64 { return hashShort(fmt.Sprintf("%05x@example.io", i)) },
		"same ends":    func(i int) uint64 { return hashShort(fmt.Sprintf("user%04xuser", i)) },
	} {
		x := index[int, int]{table: make([]*Cell[int, int], size)}
		for i := range keys {
			x.add(&Cell[int, int]{hash: hash(i)})
		}
		displaced := uint64(0)
		for i, c := range x.table {
			if c != nil {
				displaced += (uint64(i) - c.hash) % size
			}
		}
		if mean := float64(displaced) / keys; mean > 1 {
			t.Errorf("%s: a key is %.1f places from its own on average; random hashes give 0.5", name, mean)
		}
	}
}
