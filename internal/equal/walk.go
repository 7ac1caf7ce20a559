package equal

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"
)

// walk compares the parts of the values at x and y that steps list.
func (c *Comparer) walk(steps []step, x, y unsafe.Pointer) bool {
	for i := range steps {
		s := &steps[i]
		if s.op == opArray && s.size == 0 {
			continue // its address may lie outside the value
		}
		px, py := unsafe.Add(x, s.offset), unsafe.Add(y, s.offset)
		var same bool
		switch s.op {
		case opBits:
			same = bitsAt(px, s.size) == bitsAt(py, s.size)
		case opString:
			same = *(*string)(px) == *(*string)(py)
		case opFloat:
			same = floatAt(px, s.size) == floatAt(py, s.size)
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

func (c *Comparer) walkComposite(s *step, x, y unsafe.Pointer) bool {
	switch s.op {
	case opRule:
		return s.rule.equal(x, y)
	case opArray:
		return c.walkElements(c.elem(s), x, y, s.typ.Len(), false)
	}
	vx, vy := at(s.typ, x), at(s.typ, y)
	if vx.IsNil() || vy.IsNil() {
		return vx.IsNil() && vy.IsNil()
	}
	switch s.op {
	case opFunc:
		c.metFuncs = true
		return true
	case opMap:
		return vx.Len() == vy.Len() && c.walkMaps(c.elem(s), vx, vy)
	case opSlice:
		return vx.Len() == vy.Len() && c.walkElements(c.elem(s), vx.UnsafePointer(), vy.UnsafePointer(), vx.Len(), true)
	case opPointer:
		return c.walkElements(c.elem(s), vx.UnsafePointer(), vy.UnsafePointer(), 1, true)
	}
	p, tx, ty := c.targets(s, x, y)
	return p != nil && c.walk(p.steps, tx, ty)
}

// targets returns what two pointers or interfaces lead to, or a nil plan if
// that is not two values of one type.
func (c *Comparer) targets(s *step, x, y unsafe.Pointer) (p *plan, tx, ty unsafe.Pointer) {
	if s.op != opPointer && s.op != opInterface {
		return nil, nil, nil
	}
	vx, vy := at(s.typ, x).Elem(), at(s.typ, y).Elem()
	if !vx.IsValid() || !vy.IsValid() || vx.Type() != vy.Type() {
		return nil, nil, nil
	}
	return c.planFor(vx.Type()), address(vx), address(vy)
}

func (c *Comparer) walkElements(p *plan, x, y unsafe.Pointer, n int, referenced bool) bool {
	if p.dense() {
		return bytesAt(x, p.size, n) == bytesAt(y, p.size, n)
	}
	for i := range uintptr(n) {
		px, py := unsafe.Add(x, i*p.size), unsafe.Add(y, i*p.size)
		if !c.follow(p, referenced, px, py, func() bool { return c.walk(p.steps, px, py) }) {
			return false
		}
	}
	return true
}

func (c *Comparer) walkMaps(p *plan, x, y reflect.Value) bool {
	return c.follow(p, true, x.UnsafePointer(), y.UnsafePointer(), func() bool {
		// Every entry is visited, so that map order cannot decide whether a panic is reached.
		same := true
		for key, value := range entries(x) {
			other := y.MapIndex(key)
			if !other.IsValid() && !x.MapIndex(key).IsValid() {
				panic(fmt.Sprintf("a %v has a key with NaN, which cannot be looked up", x.Type()))
			}
			same = other.IsValid() && c.walk(p.steps, address(value), address(other)) && same
		}
		return same
	})
}

// entries yields m's keys and values in two addressable variables that it reuses.
func entries(m reflect.Value) func(yield func(key, value reflect.Value) bool) {
	return func(yield func(key, value reflect.Value) bool) {
		key, value := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
		for it := m.MapRange(); it.Next(); {
			key.SetIterKey(it)
			value.SetIterValue(it)
			if !yield(key, value) {
				return
			}
		}
	}
}

type visit struct {
	at   unsafe.Pointer
	plan *plan
}

// follow calls inside, unless x or y is a reference that is already being
// followed. Two cycles are equal only if they close at the same place.
func (c *Comparer) follow(p *plan, referenced bool, x, y unsafe.Pointer, inside func() bool) bool {
	if !referenced || !p.deep || p.size == 0 {
		return inside()
	}
	if c.trails[0] == nil {
		c.trails = [2]map[visit]unsafe.Pointer{{}, {}}
	}
	vx, vy := visit{x, p}, visit{y, p}
	if partnerX, partnerY := c.trails[0][vx], c.trails[1][vy]; partnerX != nil || partnerY != nil {
		return partnerX == y && partnerY == x
	}
	c.trails[0][vx], c.trails[1][vy] = y, x
	same := inside()
	delete(c.trails[0], vx)
	delete(c.trails[1], vy)
	return same
}

func bitsAt(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

func floatAt(p unsafe.Pointer, size uintptr) float64 {
	if size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

func bytesAt(p unsafe.Pointer, size uintptr, n int) string {
	return unsafe.String((*byte)(p), int(size)*n)
}
