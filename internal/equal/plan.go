package equal

import (
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/streamtest/streamtest/internal/equal/method"
	"github.com/streamtest/streamtest/internal/message"
)

// A plan lists the parts of a type that equality depends on, with nested
// structs flattened. It never changes once planFor has returned it.
type plan struct {
	typ   reflect.Type
	steps []step
	size  uintptr
	// unbounded says that a value may nest to any depth, and so lead back to itself.
	unbounded bool

	method   *method.Method // that stands for equality, or nil
	promoted bool           // go-cmp would call an embedded field's Equal method
	message  bool
	layout   *message.Layout // of a message, or nil
}

type step struct {
	op           op
	offset, size uintptr
	typ          reflect.Type
	method       *method.Method
	prints       bool // values that the method finds equal mostly have one String
	emptyIsNil   bool
	// elem is for the elements of a container, the structure behind a method, or
	// the declared fields of a message.
	elem    *plan
	message *plan
}

type op uint8

const (
	opBits op = iota
	opString
	opFloat
	opTime
	opFunc
	opMethod
	opMessage
	opArray
	opPointer
	opSlice
	opMap
	opInterface
)

var plans sync.Map // by reflect.Type

func planFor(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	made := compiler{}
	root := made.plan(t)
	for t, p := range made {
		plans.LoadOrStore(t, p)
	}
	return root
}

// A compiler holds the plans that it has begun, which lets types be recursive.
type compiler map[reflect.Type]*plan

func (made compiler) plan(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	if p := made[t]; p != nil {
		return p
	}
	// Until it is complete, whatever leads to it is part of a cycle.
	p := &plan{typ: t, size: t.Size(), unbounded: true, message: message.Is(t)}
	made[t] = p
	p.method, p.promoted = method.For(t)
	var whole plan
	switch {
	case t == reflect.TypeFor[time.Time]():
		whole.add(step{op: opTime})
	case p.method != nil:
		p.message = false
		// A number, such as a decimal, has many structures for one value but prints them alike.
		prints := p.method.Order != nil && reflect.PointerTo(t).Implements(reflect.TypeFor[fmt.Stringer]())
		whole.add(step{op: opMethod, typ: t, method: p.method, prints: prints, elem: made.structure(t, false)})
	case p.message:
		p.layout = message.LayoutOf(t)
		whole.steps = []step{{op: opMessage, message: p, elem: made.structure(t, true)}}
	default:
		whole = *made.structure(t, false)
	}
	p.steps, p.unbounded = whole.steps, whole.unbounded
	return p
}

// structure plans t as if it had no methods.
func (made compiler) structure(t reflect.Type, isMessage bool) *plan {
	p, s := new(plan), step{typ: t, size: t.Size()}
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if f := t.Field(i); !isBookkeeping(f.Name) && (!isMessage || isDeclared(f)) {
				made.addField(p, f)
			}
		}
		return p
	case reflect.Complex64, reflect.Complex128:
		s.op, s.size = opFloat, s.size/2
		p.add(s)
		s.offset = s.size
	case reflect.Float32, reflect.Float64:
		s.op = opFloat
	case reflect.String:
		s.op = opString
	case reflect.Func:
		s.op = opFunc
	case reflect.Interface:
		s.op = opInterface
	case reflect.Array:
		if s.op, s.elem = opArray, made.plan(t.Elem()); s.size == 0 {
			return p // its address may lie outside the value that holds it
		}
	case reflect.Pointer:
		s.op, s.elem = opPointer, made.plan(t.Elem())
	case reflect.Slice:
		s.op, s.elem = opSlice, made.plan(t.Elem())
	case reflect.Map:
		s.op, s.elem = opMap, made.plan(t.Elem())
	}
	p.add(s)
	return p
}

func (made compiler) addField(p *plan, f reflect.StructField) {
	field := made.plan(f.Type)
	if field.steps == nil && field.unbounded { // it is not complete, so its steps cannot be copied
		p.add(step{op: opArray, offset: f.Offset, typ: reflect.ArrayOf(1, f.Type), elem: field})
	}
	for _, s := range field.steps {
		s.offset, s.emptyIsNil = s.offset+f.Offset, s.emptyIsNil || emptyIsUnset(f)
		p.add(s)
	}
}

func (p *plan) add(s step) {
	p.steps = append(p.steps, s)
	p.unbounded = p.unbounded || s.op == opInterface || s.op != opMessage && s.elem != nil && s.elem.unbounded
}

// dense reports whether values are equal exactly when their bytes are.
func (p *plan) dense() bool {
	return len(p.steps) == 1 && p.steps[0].op == opBits && p.steps[0].size == p.size
}
