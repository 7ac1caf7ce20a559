package show

import (
	"cmp"
	"reflect"
)

// A Printer prints many values, studying each type once. The zero Printer is
// ready for use by one goroutine.
type Printer struct {
	// Limit, if not 0, takes the place of [MaxBytes].
	Limit int

	plans map[reflect.Type]*plan
	mask  *Mask // the part of the mask that applies to the value in hand

	buf     []byte
	limit   int  // the length of buf past which printing stops
	cut     bool // it has stopped
	inError bool
	inTrial bool // the text is only for comparing

	path map[reference]int // the references being followed, with how many are outside each
}

// Append appends v, without the type that v.Type() already tells: an element
// of a []int64 is 1, and the same element of a []any is int64(1). The mask may
// be nil. It reports false if v is past [MaxBytes] or [MaxDepth] and was cut.
func (p *Printer) Append(dst []byte, v reflect.Value, mask *Mask) (out []byte, whole bool) {
	p.buf, p.limit, p.cut, p.mask = dst, len(dst)+cmp.Or(p.Limit, MaxBytes), false, mask
	p.dynamic(v, noName)
	out, p.buf = p.buf, nil
	return out, !p.cut
}

// naming is how much of its type a value has to show.
type naming int

const (
	noName        naming = iota // the place where it stands has that type
	shortName                   // Status(2)
	qualifiedName               // order.Status(2)
)

// print prints v, which is addressable, as are all values handed to plans.
func (p *Printer) print(pl *plan, v reflect.Value, n naming) {
	if p.full() {
		return
	}
	if n == noName || pl.namesItself {
		pl.print(p, v, n)
		return
	}
	p.text(pl.names[n])
	p.text("(")
	pl.print(p, v, noName)
	p.text(")")
}

// dynamic prints a value whose type is known only now.
func (p *Printer) dynamic(v reflect.Value, n naming) {
	p.print(p.plan(v.Type()), addressable(v), n)
}

func (p *Printer) text(s string) {
	if !p.cut {
		p.buf = append(p.buf, s...)
	}
}

func (p *Printer) full() bool {
	if len(p.buf) > p.limit {
		p.cut = true
	}
	return p.cut
}

// room is how many bytes of a long value it takes to pass the limit.
func (p *Printer) room() int {
	return max(p.limit-len(p.buf), 0) + 1
}

// addressable returns v or a copy that has an address, which is what it takes
// to read unexported fields and to call pointer methods.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

// pointerTo returns v's address, usable even if v is an unexported field.
func pointerTo(v reflect.Value) reflect.Value {
	if v.CanInterface() {
		return v.Addr()
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer())
}

// exposed returns v, usable even if it is an unexported field.
func exposed(v reflect.Value) reflect.Value {
	if v.CanInterface() {
		return v
	}
	return pointerTo(v).Elem()
}

// attempt runs f, which calls a user's methods, and reports false if it does or
// if it panics. The value is then printed by its structure.
func attempt(f func() bool) (ok bool) {
	defer func() { _ = recover() }()
	return f()
}
