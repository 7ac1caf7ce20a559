package compare

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/onsi/gomega/types"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/equal"
)

// An element is one expected record: a value or a matcher, and its pins.
type element struct {
	value   equal.Ref // to the output's type; none if there is a matcher
	matcher types.GomegaMatcher
	pins    Pins
	stamp   actual.Stamp
	key     any
}

// NeedsStamps reports whether expected elements of type t may ask for more
// than values.
func NeedsStamps(t reflect.Type) bool {
	return t.Kind() == reflect.Interface || actual.IsRecord(t)
}

// bind makes elements of the wants, unless they are plain values of the
// output's type, which are compared where they lie.
func (c *Comparison) bind() error {
	t := c.want.Type()
	if t == c.got.Type() && t.Kind() != reflect.Interface {
		return nil
	}
	if t.Kind() != reflect.Interface && !t.Implements(reflect.TypeFor[types.GomegaMatcher]()) {
		if err := c.checkType(t); err != nil { // even if there are no wants
			return err
		}
	}
	c.elements = make([]element, c.wants)
	values := reflect.MakeSlice(reflect.SliceOf(c.got.Type()), c.wants, c.wants)
	for i := range c.elements {
		e := &c.elements[i]
		if err := c.bindOne(e, c.want.Reflect(i), values.Index(i)); err != nil {
			if c.wants > 1 {
				err = fmt.Errorf("expected element %d: %w", i, err)
			}
			return err
		}
		if c.got.Rounded {
			e.stamp.Time = e.stamp.Time.Truncate(time.Millisecond)
		}
		c.pins |= e.pins
	}
	if c.pins&^Key != 0 && !c.got.Stamped() {
		return errors.New("plain values have no time or window; match the sink itself, or its Records()")
	}
	return nil
}

// bindOne fills e from want, which it copies into slot if it is a value.
func (c *Comparison) bindOne(e *element, want, slot reflect.Value) error {
	if want.Kind() == reflect.Interface {
		want = want.Elem()
	}
	switch {
	case !want.IsValid():
		if !slices.Contains(nilKinds, slot.Kind()) {
			return fmt.Errorf("it is nil, but the records are of type %v", slot.Type())
		}
	case want.Type() == slot.Type():
		slot.Set(want)
	case actual.IsRecord(want.Type()) && (c.got.Stamped() || !want.Type().AssignableTo(slot.Type())):
		record := actual.One(want)
		if err := e.add(&Pinned{Pins: pinsOf(record.Stamp(0)), Stamp: record.Stamp(0)}); err != nil {
			return err
		}
		return c.bindOne(e, record.Reflect(0), slot)
	default:
		switch v := want.Interface().(type) {
		case interface{ pinned() *Pinned }:
			if err := e.add(v.pinned()); err != nil {
				return err
			}
			return c.bindOne(e, reflect.ValueOf(v.pinned().Want), slot)
		case types.GomegaMatcher:
			e.matcher, c.hasMatchers = v, true
			return nil
		}
		if err := c.checkType(want.Type()); err != nil {
			return err
		}
		slot.Set(want)
	}
	e.value = equal.To(slot)
	return nil
}

func (e *element) add(p *Pinned) error {
	if e.pins&p.Pins != 0 {
		return errors.New("it states a record's time, window, timing or key twice")
	}
	e.pins, e.stamp = e.pins|p.Pins, p.Pins.over(e.stamp, p.Stamp)
	if p.Pins&Key != 0 {
		e.key = p.Key
	}
	return nil
}

func (c *Comparison) checkType(want reflect.Type) error {
	got := c.got.Type()
	if actual.IsRecord(want) && !want.AssignableTo(got) {
		if want = want.Field(0).Type; want.Kind() == reflect.Interface {
			return nil
		}
	}
	if want.AssignableTo(got) {
		return nil
	}
	var advice string
	switch {
	case want.Kind() == reflect.Slice && want.Elem().AssignableTo(got):
		advice = "; to pass a slice's elements, write want..."
	case want.Kind() == reflect.Func:
		advice = "; wrap a predicate in Gomega's Satisfy"
	case want.PkgPath() == "" && want.Name() != "" && want.ConvertibleTo(got) && (want.Kind() == reflect.String) == (got.Kind() == reflect.String):
		advice = fmt.Sprintf("; an untyped constant becomes %v, so convert it or give the type argument [%v]", want, got)
	}
	return fmt.Errorf("expected a value of type %v, but the records are of type %v%s", want, got, advice)
}

var nilKinds = []reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan}
