package equal

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"time"
	"unsafe"
)

// Hash returns two hashes of the value at p, without regard to options. Equal
// values have the same sure hash. They mostly have the same likely hash, which
// also covers the parts that a type's own method compares.
//
// Hashes differ between comparers, so their order must never show.
func (c *Comparer) Hash(p unsafe.Pointer) (sure, likely uint64) {
	c.loose = 0
	sure = c.hash(0, c.root.steps, p)
	return sure, sure + c.loose
}

// Transitive reports whether equality is known to be transitive among the
// values hashed so far, and their two hashes the same.
func (c *Comparer) Transitive() bool { return !c.metRule && len(c.options) == 0 }

// Mix folds v into the hash h.
func Mix(h, v uint64) uint64 {
	hi, lo := bits.Mul64(h^v^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	return (hi ^ lo) + h
}

// MixTime folds the instant t into the hash h.
func MixTime(h uint64, t time.Time) uint64 {
	return Mix(Mix(h, uint64(t.Unix())), uint64(t.Nanosecond()))
}

func mixFloat(h uint64, f float64) uint64 {
	if f == 0 || math.IsNaN(f) { // each has several bit patterns
		return Mix(h, 0)
	}
	return Mix(h, math.Float64bits(f))
}

func (c *Comparer) hash(h uint64, steps []step, base unsafe.Pointer) uint64 {
	for i := range steps {
		s := &steps[i]
		if s.op == opArray && s.size == 0 {
			continue
		}
		switch p := unsafe.Add(base, s.offset); s.op {
		case opBits:
			h = Mix(h, bitsAt(p, s.size))
		case opString:
			h = Mix(h, maphash.String(c.seed, *(*string)(p)))
		case opFloat:
			h = mixFloat(h, floatAt(p, s.size))
		case opTime:
			h = MixTime(h, *(*time.Time)(p))
		default:
			h = c.hashComposite(h, s, p)
		}
	}
	return h
}

func (c *Comparer) hashComposite(h uint64, s *step, p unsafe.Pointer) uint64 {
	switch s.op {
	case opRule:
		return c.hashByRule(h, s, p)
	case opArray:
		return c.hashElements(h, c.elem(s), p, s.typ.Len(), false)
	}
	v := at(s.typ, p)
	if v.IsNil() {
		return Mix(h, math.MaxUint64)
	}
	if c.guessing > guessDepth {
		return h
	}
	if c.guessing > 0 {
		c.guessing++
		defer func() { c.guessing-- }()
	}
	switch s.op {
	case opPointer:
		return c.hashElements(h, c.elem(s), v.UnsafePointer(), 1, true)
	case opSlice:
		return c.hashElements(h, c.elem(s), v.UnsafePointer(), v.Len(), true)
	case opMap:
		return Mix(h, c.hashMap(c.planFor(s.typ.Key()), c.elem(s), v))
	case opInterface:
		t := v.Elem().Type()
		return c.hash(Mix(h, maphash.Comparable(c.seed, t)), c.planFor(t).steps, address(v.Elem()))
	}
	return h
}

func (c *Comparer) hashElements(h uint64, p *plan, base unsafe.Pointer, n int, referenced bool) uint64 {
	h = Mix(h, uint64(n))
	if p.dense() {
		return Mix(h, maphash.String(c.seed, bytesAt(base, p.size, n)))
	}
	for i := range uintptr(n) {
		e := unsafe.Add(base, i*p.size)
		c.follow(p, referenced, e, e, func() bool {
			h = c.hash(h, p.steps, e)
			return true
		})
	}
	return h
}

func (c *Comparer) hashMap(keys, values *plan, m reflect.Value) (sum uint64) {
	c.follow(values, true, m.UnsafePointer(), m.UnsafePointer(), func() bool {
		for key, value := range entries(m) {
			var h uint64
			if !keys.deep { // a pointer key counts by its address, not by where it leads
				h = c.hash(0, keys.steps, address(key))
			}
			sum += c.hash(h, values.steps, address(value))
		}
		return true
	})
	return sum
}

// guessDepth is how far a likely hash looks into a value that has a rule. The
// rule may be there to keep comparisons out of a large graph.
const guessDepth = 4

func (c *Comparer) hashByRule(h uint64, s *step, p unsafe.Pointer) uint64 {
	r := s.rule
	c.metRule = true
	if r.text == nil {
		sure, likely := r.parts(s.typ)
		outer := c.guessing
		c.guessing = max(outer, 1)
		guess := c.hash(h, likely.steps, p)
		c.loose, c.guessing = c.loose+guess, outer
		return c.hash(h, sure.steps, p)
	}
	withText := Mix(h, maphash.String(c.seed, r.text(p)))
	if r.canonical {
		return withText
	}
	c.loose += withText
	return h
}
