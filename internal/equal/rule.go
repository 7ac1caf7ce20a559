package equal

import (
	"fmt"
	"math/big"
	"net"
	"reflect"
	"unsafe"
)

// A rule is how a type that is not compared by its structure is compared.
type rule struct {
	equal   func(x, y unsafe.Pointer) bool
	native  bool // go-cmp follows this rule by itself
	message bool

	// text, if not nil, is hashed instead of the structure. Equal values
	// mostly have the same text, and always if it is canonical.
	text      func(p unsafe.Pointer) string
	canonical bool

	sure, likely *plan // see parts
}

// ruleFor returns nil for a type that is compared by its structure.
func ruleFor(t reflect.Type) *rule {
	if t.Kind() == reflect.Interface || t.NumMethod() == 0 && (t.Kind() == reflect.Pointer || reflect.PointerTo(t).NumMethod() == 0) {
		return nil
	}
	r := methodRule(t)
	if r == nil {
		return messageRule(t)
	}
	r.canonical = t == reflect.TypeFor[big.Int]() || t == reflect.TypeFor[big.Rat]() || t == reflect.TypeFor[net.IP]()
	// A number, such as a decimal, has many structures for one value but prints them alike.
	pointer := reflect.PointerTo(t)
	if _, number := pointer.MethodByName("Cmp"); r.canonical || number && pointer.Implements(reflect.TypeFor[fmt.Stringer]()) {
		r.text = func(p unsafe.Pointer) string { return fmt.Sprint(reflect.NewAt(t, p).Interface()) }
	}
	return r
}

func methodRule(t reflect.Type) *rule {
	if m, ok := t.MethodByName("Equal"); ok && isBinary(m, reflect.TypeFor[bool]()) && t.AssignableTo(m.Type.In(1)) {
		return &rule{native: true, equal: func(x, y unsafe.Pointer) bool {
			return m.Func.Call([]reflect.Value{at(t, x), at(t, y)})[0].Bool()
		}}
	}
	pointer := reflect.PointerTo(t)
	if m, ok := pointer.MethodByName("Equal"); ok && isBinary(m, reflect.TypeFor[bool]()) {
		if r := bind(t, m, reflect.Value.Bool); r != nil {
			return r
		}
	}
	if m, ok := pointer.MethodByName("Cmp"); ok && isBinary(m, reflect.TypeFor[int]()) {
		return bind(t, m, reflect.Value.IsZero)
	}
	return nil
}

func isBinary(m reflect.Method, result reflect.Type) bool {
	f := m.Type
	return f.NumIn() == 2 && !f.IsVariadic() && f.NumOut() == 1 && f.Out(0) == result
}

// bind makes a rule of a method of *t, provided that it takes a t or a *t.
// One promoted from an embedded field does not, and would skip the other fields.
func bind(t reflect.Type, m reflect.Method, same func(result reflect.Value) bool) *rule {
	argument := reflect.NewAt
	if m.Type.In(1) == t {
		argument = at
	} else if m.Type.In(1) != reflect.PointerTo(t) {
		return nil
	}
	return &rule{equal: func(x, y unsafe.Pointer) bool {
		return same(m.Func.Call([]reflect.Value{reflect.NewAt(t, x), argument(t, y)})[0])
	}}
}

// parts returns the parts of t in which equal values surely agree, and those
// in which they are likely to.
func (r *rule) parts(t reflect.Type) (sure, likely *plan) {
	if r.sure == nil {
		r.sure, r.likely = new(plan), new(plan)
		if r.message {
			addMessageFields(t, r.sure, r.likely)
		} else {
			r.likely.addStructure(t, 0)
		}
	}
	return r.sure, r.likely
}
