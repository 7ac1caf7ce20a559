package show

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"

	"github.com/streamtest/streamtest/internal/equal/method"
	"github.com/streamtest/streamtest/internal/message"
)

// planMethods improves on a plan by structure where t's methods allow it. No
// method is trusted to tell everything: a String method may hide fields.
func planMethods(pl *plan, t reflect.Type) {
	ptr := reflect.PointerTo(t)
	switch k := t.Kind(); {
	case ptr.NumMethod() == 0:
	case message.Is(t):
		pl.print = printMessage
	case isStandardError(t):
		pl.print = printStandardError
	case k >= reflect.Int && k <= reflect.Uintptr:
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
		planText(pl, t)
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
	var text string
	attempt(func() bool { text = err.Error(); return true })
	p.text("error(")
	p.quote(text)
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

// planText prints a value as its text if that reads back as an equal value, which
// proves that the text hides nothing.
func planText(pl *plan, t reflect.Type) {
	same, proves := reflect.Value.Equal, true
	if m := method.Declared(t); m != nil {
		stands, _ := method.For(t)
		same, proves = m.Equal, stands != nil
	} else if (t.Kind() != reflect.Array || !t.Comparable()) && t.PkgPath() != "net/netip" {
		return
	}
	byStructure := pl.print
	pl.print = func(p *Printer, v reflect.Value, n naming) {
		var text []byte
		readsBack := func(candidate []byte, same func(a, b reflect.Value) bool) bool {
			back := reflect.New(t)
			text = candidate
			return back.Interface().(textual).UnmarshalText(text) == nil && same(exposed(v), back.Elem())
		}
		// A method that does not stand for equality may overlook fields, so they must read back too.
		sameFields := func(a, b reflect.Value) bool { return p.trial(byStructure, a) == p.trial(byStructure, b) }
		faithful := !p.mask.reaches(t) && (proves || !p.inTrial) && attempt(func() bool {
			full, err := pointerTo(v).Interface().(textual).MarshalText()
			short := withoutTrailingZeros(full)
			return err == nil && (proves || readsBack(full, sameFields)) &&
				(len(short) < len(full) && readsBack(short, same) || readsBack(full, same))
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

// trial returns v's text without printing it.
func (p *Printer) trial(way printFunc, v reflect.Value) string {
	other := Printer{plans: p.plans, limit: p.room(), inTrial: true}
	way(&other, v, noName)
	return string(other.buf)
}

// withoutTrailingZeros turns 1.50 into 1.5 and 2.0 into 2.
func withoutTrailingZeros(text []byte) []byte {
	if bytes.Count(text, []byte(".")) != 1 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}
