package equal

import (
	"fmt"
	"hash/maphash"
	"math"
	"math/big"
	"math/bits"
	"net"
	"reflect"
	"time"
)

// hasher is the part of a Comparer that hashes.
type hasher struct {
	seed      maphash.Seed
	metMethod bool
	metNumber bool
	classes   map[reflect.Type]*classes // of the types with a Cmp method met so far
	attempt
}

// An attempt is the state of one pass over one value.
type attempt struct {
	guess    uint64 // the share from values that a method compares
	guessing bool   // it is inside such a value
	fuel     int    // how many more elements of unbounded types it may visit
}

// Bounds on a hash's way through values of unbounded types.
const (
	fuel       = 512
	guessDepth = 4 // a method may be there to keep comparisons out of a large graph
)

// Hash returns two hashes of a value, without regard to options. Equal values
// have the same sure hash. They mostly have the same likely hash, which also
// covers the parts that a type's own method compares.
//
// Hashes differ between comparers, so their order must never show.
func (c *Comparer) Hash(r Ref) (sure, likely uint64) { return c.hashWhole(c.root, r.at) }

// hashWhole follows references as deep as it can afford to. Equal values unfold
// to the same tree, however they share their parts, so they get the same depth.
func (c *Comparer) hashWhole(p *plan, at pointer) (sure, likely uint64) {
	for _, try := range [...]struct{ depth, fuel int }{{32, fuel}, {5, fuel}, {2, math.MaxInt}} {
		c.attempt = attempt{fuel: try.fuel}
		if sure = c.hash(0, p.steps, at, try.depth); c.fuel >= 0 {
			break
		}
	}
	return sure, sure + c.guess
}

// Transitive reports whether equality is known to be transitive among the
// values hashed so far, and their two hashes the same.
func (c *Comparer) Transitive() bool { return !c.metMethod && c.options == nil }

// MetNumbers reports whether Hasty makes a difference to any value hashed so far.
func (c *Comparer) MetNumbers() bool { return c.metNumber }

// Mix folds v into the hash h.
func Mix(h, v uint64) uint64 {
	hi, lo := bits.Mul64(h^v^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	return (hi ^ lo) + h
}

// MixTime folds the instant t into the hash h.
func MixTime(h uint64, t time.Time) uint64 {
	return Mix(Mix(h, uint64(t.Unix())), uint64(t.Nanosecond()))
}

// MixString folds s into the hash h.
func (c *Comparer) MixString(h uint64, s string) uint64 { return Mix(h, maphash.String(c.seed, s)) }

// floatBits gives the zeros one bit pattern, and the NaNs another.
func floatBits(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return math.MaxUint64
	}
	return math.Float64bits(f)
}

func (c *Comparer) hash(h uint64, steps []step, base pointer, depth int) uint64 {
	for i := range steps {
		s := &steps[i]
		switch p := offset(base, s.offset); s.op {
		case opBits:
			h = Mix(h, bitsAt(p, s.size))
		case opString:
			h = c.MixString(h, *(*string)(p))
		case opFloat:
			h = Mix(h, floatBits(floatAt(p, s.size)))
		case opTime:
			h = MixTime(h, *(*time.Time)(p))
		default:
			h = c.hashComposite(h, s, p, depth)
		}
	}
	return h
}

func (c *Comparer) hashComposite(h uint64, s *step, p pointer, depth int) uint64 {
	switch s.op {
	case opMethod:
		return c.hashByMethod(h, s, p, depth)
	case opMessage:
		return Mix(h, maphash.Bytes(c.seed, c.content(s.message, p)))
	case opArray:
		return c.hashElements(h, s.elem, p, s.typ.Len(), depth)
	case opPointer, opSlice:
		base, n := elementsAt(p, s.op == opSlice)
		if base == nil || n == 0 {
			break
		}
		if h = Mix(h, uint64(n)); c.affords(s.elem, n, &depth) {
			h = c.hashElements(h, s.elem, base, n, depth)
		}
	case opMap:
		var sum uint64
		if m := at(s.typ, p); m.Len() > 0 && c.affords(s.elem, m.Len(), &depth) {
			eachEntry(m, func(key reflect.Value, value pointer) {
				sum += c.hash(c.hashKey(key), s.elem.steps, value, depth)
			})
		}
		h = Mix(h, sum)
	case opInterface:
		if v := at(s.typ, p).Elem(); v.IsValid() {
			if !isMessagePointer(v.Type()) { // messages of two Go types can be equal
				h = Mix(h, maphash.Comparable(c.seed, v.Type()))
			}
			h = c.hash(h, planFor(v.Type()).steps, address(v), depth)
		}
	}
	return Mix(h, 0)
}

// affords reports whether to follow a reference to n elements, and pays for it.
func (c *Comparer) affords(elem *plan, n int, depth *int) bool {
	if !elem.unbounded {
		return true
	}
	if *depth--; *depth >= 0 {
		c.fuel -= n
	}
	return *depth >= 0 && c.fuel >= 0
}

func (c *Comparer) hashElements(h uint64, p *plan, base pointer, n, depth int) uint64 {
	if p.dense() {
		return c.MixString(h, bytesAt(base, p.size, n))
	}
	for i := range uintptr(n) {
		h = c.hash(h, p.steps, offset(base, i*p.size), depth)
	}
	return h
}

// hashKey hashes a map's key, which is compared with == whatever its methods.
func (c *Comparer) hashKey(key reflect.Value) uint64 {
	if key.Kind() == reflect.String {
		return c.MixString(0, key.String())
	}
	if itself := key; !key.Equal(itself) {
		return 0 // it holds a NaN, which Comparable hashes at random
	}
	return maphash.Comparable(c.seed, key.Interface())
}

// hashByMethod adds to the sure hash only what is known of the method.
func (c *Comparer) hashByMethod(h uint64, s *step, p pointer, depth int) uint64 {
	value := reflect.NewAt(s.typ, p)
	switch v := value.Interface().(type) {
	case *big.Int:
		for _, word := range v.Bits() {
			h = Mix(h, uint64(word))
		}
		return Mix(h, uint64(v.Sign()))
	case *big.Rat, *net.IP: // equal values always print alike
		return c.MixString(h, v.(fmt.Stringer).String())
	}
	c.metMethod, c.metNumber = true, c.metNumber || s.prints
	structure := func() uint64 {
		outer := c.attempt
		c.attempt = attempt{fuel: fuel, guessing: true}
		whole := c.hash(0, s.elem.steps, p, min(depth, guessDepth)) + c.guess
		c.attempt = outer
		return whole
	}
	if s.prints && !c.Hasty {
		c.guess += c.MixString(h, printed(value.Interface().(fmt.Stringer)))
	} else {
		guess := Mix(h, structure())
		c.guess += guess
	}
	if s.method.Order != nil && !s.elem.unbounded && !c.guessing {
		return Mix(h, c.classOf(s, value.Elem(), structure))
	}
	return Mix(h, 0)
}

// printed returns "" if String panics, as it may on a zero value.
func printed(v fmt.Stringer) string {
	defer func() { _ = recover() }()
	return v.String()
}
