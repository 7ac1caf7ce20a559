package equal

import (
	"reflect"
	"sort"
)

// classes numbers the values of a type with a Cmp method, so that equal values
// have one number. That gives a sure hash to a decimal, which has many
// structures for one value.
type classes struct {
	order     func(x, y reflect.Value) int
	samples   map[uint64]reflect.Value // by the hash of their structure, while they are gathered
	numbers   map[uint64]uint64        // by the same hash, once they are sorted
	ambiguous bool                     // two values that differ share a hash
}

// Classify makes the sure hashes of n values cover their parts that have a Cmp
// method, by sorting those. It reports whether any that Hash has met do. Other
// values may be hashed afterwards only for their likely hashes.
func (c *Comparer) Classify(n int, value func(i int) Ref) bool {
	if len(c.classes) == 0 {
		return false
	}
	for _, k := range c.classes {
		k.samples = map[uint64]reflect.Value{}
	}
	for i := range n {
		if r := value(i); r.Valid() {
			c.Hash(r)
		}
	}
	for _, k := range c.classes {
		k.number()
	}
	return true
}

// classOf returns the number of the value v, which is 0 before Classify.
func (c *Comparer) classOf(s *step, v reflect.Value, structure func() uint64) uint64 {
	k := c.classes[s.typ]
	switch {
	case k == nil:
		if c.classes == nil {
			c.classes = map[reflect.Type]*classes{}
		}
		c.classes[s.typ] = &classes{order: s.method.Order}
	case k.samples != nil:
		h := structure()
		if sample, known := k.samples[h]; !known {
			k.samples[h] = v
		} else if !s.method.Equal(sample, v) {
			k.ambiguous = true
		}
	case k.numbers != nil:
		return k.numbers[structure()]
	}
	return 0
}

func (k *classes) number() {
	samples := k.samples
	if k.samples = nil; k.ambiguous {
		return
	}
	// Cmp may refuse two values, such as amounts in two currencies. All then keep the number 0.
	defer func() { _ = recover() }()
	type sample struct {
		hash  uint64
		value reflect.Value
	}
	sorted := make([]sample, 0, len(samples))
	for hash, value := range samples {
		sorted = append(sorted, sample{hash, value})
	}
	sort.Slice(sorted, func(i, j int) bool { return k.order(sorted[i].value, sorted[j].value) < 0 })
	numbers, number := make(map[uint64]uint64, len(sorted)), uint64(1)
	for i, s := range sorted {
		if i > 0 && k.order(sorted[i-1].value, s.value) != 0 {
			number++
		}
		numbers[s.hash] = number
	}
	k.numbers = numbers
}
