package equal

import (
	"reflect"
	"time"
)

// A plan lists the parts of a type that equality depends on, with nested
// structs flattened.
type plan struct {
	steps []step
	size  uintptr
	deep  bool // it holds references, so a value may lead back to itself
}

type step struct {
	op           op
	offset, size uintptr
	typ          reflect.Type
	rule         *rule
	elem         *plan // compiled when first needed, which lets types be recursive
}

type op uint8

const (
	opBits op = iota
	opString
	opFloat
	opTime
	opFunc
	opRule
	opArray
	opPointer
	opSlice
	opMap
	opInterface
)

func (c *Comparer) planFor(t reflect.Type) *plan {
	p := c.plans[t]
	if p == nil {
		if c.plans == nil {
			c.plans = map[reflect.Type]*plan{}
		}
		p = new(plan)
		p.compile(t)
		c.plans[t] = p
	}
	return p
}

func (c *Comparer) elem(s *step) *plan {
	if s.elem == nil {
		s.elem = c.planFor(s.typ.Elem())
	}
	return s.elem
}

func (p *plan) compile(t reflect.Type) {
	p.size = t.Size()
	if t.Kind() == reflect.Struct {
		p.steps = make([]step, 0, t.NumField())
	}
	p.add(t, 0)
}

func (p *plan) add(t reflect.Type, offset uintptr) {
	if t == reflect.TypeFor[time.Time]() {
		p.steps = append(p.steps, step{op: opTime, offset: offset, typ: t})
	} else if r := ruleFor(t); r != nil {
		p.steps, p.deep = append(p.steps, step{op: opRule, offset: offset, typ: t, rule: r}), true
	} else {
		p.addStructure(t, offset)
	}
}

// addStructure adds t as if it had no methods.
func (p *plan) addStructure(t reflect.Type, offset uintptr) {
	s := step{offset: offset, size: t.Size(), typ: t}
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if f := t.Field(i); f.Name != "_" {
				p.add(f.Type, offset+f.Offset)
			}
		}
		return
	case reflect.Complex64, reflect.Complex128:
		s.op, s.size = opFloat, s.size/2
		p.steps = append(p.steps, s)
		s.offset += s.size
	case reflect.Float32, reflect.Float64:
		s.op = opFloat
	case reflect.String:
		s.op = opString
	case reflect.Func:
		s.op = opFunc
	case reflect.Array:
		s.op = opArray
	case reflect.Pointer:
		s.op = opPointer
	case reflect.Slice:
		s.op = opSlice
	case reflect.Map:
		s.op = opMap
	case reflect.Interface:
		s.op = opInterface
	}
	p.steps, p.deep = append(p.steps, s), p.deep || s.op >= opArray
}

// dense reports whether values are equal exactly when their bytes are.
func (p *plan) dense() bool {
	return len(p.steps) == 1 && p.steps[0].op == opBits && p.steps[0].size == p.size
}
