package show

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
)

// planMethods improves on a plan by structure where t's methods allow it. No
// method is trusted to tell everything: a String method may hide fields.
func planMethods(pl *plan, t reflect.Type) {
	ptr := reflect.PointerTo(t)
	switch k := t.Kind(); {
	case ptr.NumMethod() == 0:
	case isMessage(t):
		pl.print = printMessage
	case isStandardError(t):
		pl.print = printStandardError
	case signed(k) || unsigned(k):
		if ptr.Implements(reflect.TypeFor[fmt.Stringer]()) {
			pl.print = withConstantName(pl.print)
		}
	case ptr.Implements(reflect.TypeFor[error]()):
		byStructure := pl.print
		pl.print = func(p *Printer, v reflect.Value, n naming) {
			outer := p.inError
			p.inError = true
			byStructure(p, v, n)
			p.inError = outer
		}
	case ptr.Implements(reflect.TypeFor[textual]()):
		if equal := equality(t); equal != nil {
			pl.print = asText(pl, equal, pl.print)
		}
	}
}

// withConstantName prints Paid(2) if String returns a name, and otherwise 2.
func withConstantName(number printFunc) printFunc {
	return func(p *Printer, v reflect.Value, n naming) {
		var name string
		attempt(func() bool { name = pointerTo(v).Interface().(fmt.Stringer).String(); return true })
		p.constant(name, func() { number(p, v, n) })
	}
}

func (p *Printer) constant(name string, number func()) {
	if !isName(name) {
		number()
		return
	}
	p.text(name)
	p.text("(")
	number()
	p.text(")")
}

// isName reports whether s is an ASCII identifier.
func isName(s string) bool {
	for i, r := range s {
		if letter := r|0x20 >= 'a' && r|0x20 <= 'z'; !letter && r != '_' && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return s != ""
}

// isStandardError reports the types behind errors.New, errors.Join and fmt.Errorf.
func isStandardError(t reflect.Type) bool {
	pkg := t.PkgPath()
	return (pkg == "errors" || pkg == "fmt") && reflect.PointerTo(t).Implements(reflect.TypeFor[error]())
}

// printStandardError prints the message and then what the error wraps.
func printStandardError(p *Printer, v reflect.Value, _ naming) {
	err := pointerTo(v).Interface().(error)
	var causes []error
	switch e := err.(type) { //nolint:errorlint // one link of the chain at a time
	case interface{ Unwrap() error }:
		causes = []error{e.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = e.Unwrap()
	}
	var message string
	attempt(func() bool { message = err.Error(); return true })
	p.text("error(")
	p.quote(message)
	for i := range causes {
		p.text(", ")
		p.dynamic(reflect.ValueOf(causes).Index(i), noName)
	}
	p.text(")")
}

type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// equality returns t's own notion of equality, on two pointers, or nil.
func equality(t reflect.Type) func(a, b reflect.Value) bool {
	ptr := reflect.PointerTo(t)
	for _, want := range []struct {
		name   string
		result reflect.Kind
	}{{"Equal", reflect.Bool}, {"Cmp", reflect.Int}} {
		m, ok := ptr.MethodByName(want.name)
		if !ok || m.Type.NumIn() != 2 || m.Type.NumOut() != 1 || m.Type.Out(0).Kind() != want.result {
			continue
		}
		if arg := m.Type.In(1); arg == t || arg == ptr {
			return func(a, b reflect.Value) bool {
				if arg == t {
					b = b.Elem()
				}
				zero := m.Func.Call([]reflect.Value{a, b})[0].IsZero()
				return zero == (want.result == reflect.Int)
			}
		}
	}
	if t.Kind() == reflect.Array && t.Comparable() || t.PkgPath() == "net/netip" {
		return func(a, b reflect.Value) bool { return a.Elem().Equal(b.Elem()) }
	}
	return nil
}

// asText prints a value as its text if that reads back as an equal value, which
// proves that the text hides nothing.
func asText(pl *plan, equal func(a, b reflect.Value) bool, byStructure printFunc) printFunc {
	return func(p *Printer, v reflect.Value, n naming) {
		ptr := pointerTo(v)
		var text []byte
		readsBack := func(candidate []byte) bool {
			back := reflect.New(v.Type())
			text = candidate
			return back.Interface().(textual).UnmarshalText(text) == nil && equal(ptr, back)
		}
		faithful := !p.mask.reaches(v.Type()) && attempt(func() bool {
			full, err := ptr.Interface().(textual).MarshalText()
			short := withoutTrailingZeros(full)
			return err == nil && (len(short) < len(full) && readsBack(short) || readsBack(full))
		})
		switch {
		case !faithful:
			byStructure(p, v, n)
		case n == noName:
			p.quote(string(text))
		default:
			p.text(pl.names[n] + "(")
			p.quote(string(text))
			p.text(")")
		}
	}
}

// withoutTrailingZeros turns 1.50 into 1.5 and 2.0 into 2.
func withoutTrailingZeros(text []byte) []byte {
	if bytes.Count(text, []byte(".")) != 1 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}
