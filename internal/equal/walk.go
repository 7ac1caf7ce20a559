package equal

import (
	"fmt"
	"math"
	"reflect"
	"time"
)

// same is one whole comparison of the parts of the values at x and y that steps list.
func (c *Comparer) same(steps []step, x, y pointer) bool {
	c.metFuncs = false
	same := c.walk(steps, x, y)
	c.graph.end(same && !c.metFuncs)
	return same
}

func (c *Comparer) walk(steps []step, x, y pointer) bool {
	for i := range steps {
		s := &steps[i]
		px, py := offset(x, s.offset), offset(y, s.offset)
		var same bool
		switch s.op {
		case opBits:
			same = bitsAt(px, s.size) == bitsAt(py, s.size)
		case opString:
			same = *(*string)(px) == *(*string)(py)
		case opFloat:
			fx, fy := floatAt(px, s.size), floatAt(py, s.size)
			same = fx == fy || c.SameNaN && math.IsNaN(fx) && math.IsNaN(fy)
		case opTime:
			same = (*time.Time)(px).Equal(*(*time.Time)(py))
		default:
			same = c.walkComposite(s, px, py)
		}
		if !same {
			return false
		}
	}
	return true
}

func (c *Comparer) walkComposite(s *step, x, y pointer) bool {
	switch s.op {
	case opMethod:
		return s.method.Equal(at(s.typ, x), at(s.typ, y))
	case opMessage:
		return c.sameMessage(s.message, s.message, x, y)
	case opArray:
		return c.walkElements(s.elem, x, y, s.typ.Len())
	case opPointer, opSlice:
		x, n := elementsAt(x, s.op == opSlice)
		y, m := elementsAt(y, s.op == opSlice)
		if x == nil || y == nil || n != m || n == 0 {
			return n == m && (s.emptyIsNil || (x == nil) == (y == nil))
		}
		return c.graph.follow(pair{x: x, y: y, n: n, elem: s.elem}, func() bool { return c.walkElements(s.elem, x, y, n) })
	}
	vx, vy := at(s.typ, x), at(s.typ, y)
	switch {
	case vx.IsNil() || vy.IsNil():
		return vx.IsNil() && vy.IsNil() || s.emptyIsNil && vx.Len() == vy.Len()
	case s.op == opFunc:
		c.metFuncs = true
		return true
	case s.op == opMap:
		both := pair{x: vx.UnsafePointer(), y: vy.UnsafePointer(), n: vx.Len(), elem: s.elem}
		return vx.Len() == vy.Len() && c.graph.follow(both, func() bool { return c.walkMaps(s.elem, vx, vy) })
	case vx.Elem().Type() != vy.Elem().Type():
		return c.sameMessages(vx.Elem(), vy.Elem())
	}
	return c.walk(planFor(vx.Elem().Type()).steps, address(vx.Elem()), address(vy.Elem()))
}

func (c *Comparer) walkElements(p *plan, x, y pointer, n int) bool {
	if p.dense() {
		return bytesAt(x, p.size, n) == bytesAt(y, p.size, n)
	}
	for i := range uintptr(n) {
		if !c.walk(p.steps, offset(x, i*p.size), offset(y, i*p.size)) {
			return false
		}
	}
	return true
}

// walkMaps visits every entry, so that map order cannot decide whether a panic is reached.
func (c *Comparer) walkMaps(p *plan, x, y reflect.Value) bool {
	same := true
	eachEntry(x, func(key reflect.Value, value pointer) {
		other := y.MapIndex(key)
		if !other.IsValid() && !x.MapIndex(key).IsValid() {
			panic(fmt.Sprintf("a %v has a key with NaN, which cannot be looked up", x.Type()))
		}
		same = other.IsValid() && c.walk(p.steps, value, address(other)) && same
	})
	return same
}

// eachEntry visits copies of m's entries. It reuses the key, but each value has
// an address of its own, since a message's content is kept by its address.
func eachEntry(m reflect.Value, visit func(key reflect.Value, value pointer)) {
	key := reflect.New(m.Type().Key()).Elem()
	for it := m.MapRange(); it.Next(); {
		value := reflect.New(m.Type().Elem())
		key.SetIterKey(it)
		value.Elem().SetIterValue(it)
		visit(key, value.UnsafePointer())
	}
}
