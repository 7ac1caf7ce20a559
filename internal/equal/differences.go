package equal

import (
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"
	"time"
)

// Difference is one place where two values disagree.
type Difference struct {
	Path []Step
	// X and Y are the parts there. One is invalid if only the other value has
	// that element or entry.
	X, Y reflect.Value
	// After counts the places before this one where the values agree.
	After int
}

// Step leads into a value: to the named field or, if that is "", to the element
// or entry with that key.
type Step struct {
	Field string
	Key   any
}

// Differences lists where x and y disagree, and counts the places where they agree.
func (c *Comparer) Differences(x, y Ref) (differences []Difference, agreed int) {
	if c.options != nil {
		return c.options.differences(x, y)
	}
	d := differ{Comparer: c, seen: map[pair]bool{}}
	d.descend(nil, c.Value(x), c.Value(y))
	if d.found == nil && !c.same(c.root.steps, x.at, y.at) { // their cycles close at different places
		d.differ(nil, c.Value(x), c.Value(y))
	}
	return d.found, d.agreed
}

type differ struct {
	*Comparer
	found  []Difference
	agreed int
	seen   map[pair]bool
}

func (d *differ) differ(path []Step, x, y reflect.Value) {
	d.found = append(d.found, Difference{slices.Clone(path), x, y, d.agreed})
}

func (d *differ) descend(path []Step, x, y reflect.Value) {
	if !x.IsValid() || !y.IsValid() {
		d.differ(path, x, y)
		return
	}
	p, before := planFor(x.Type()), len(d.found)
	same := func() bool { return d.same(p.steps, address(x), address(y)) && !d.metFuncs }
	switch {
	case p.message && !same() && d.sameUndeclared(x, y):
		if d.fields(path, x, y); len(d.found) == before {
			d.differ(path, x, y)
		}
	case p.method == nil && !p.message && !isWhole(x, y) && d.parts(path, x, y):
	case same():
		d.agreed++
	default:
		d.differ(path, x, y)
	}
}

// parts descends into the parts of x and y, and reports whether they have any.
func (d *differ) parts(path []Step, x, y reflect.Value) bool {
	switch x.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		both := pair{x: x.UnsafePointer(), y: y.UnsafePointer(), elem: planFor(x.Type())}
		if x.IsNil() || y.IsNil() || x.Kind() != reflect.Pointer && x.Len()+y.Len() == 0 {
			return false
		}
		if x.Kind() == reflect.Slice {
			both.n = x.Len()
		}
		if d.seen[both] {
			return true
		}
		d.seen[both] = both.elem.unbounded
	}
	switch x.Kind() {
	case reflect.Struct:
		d.fields(path, x, y)
	case reflect.Pointer, reflect.Interface:
		if x.IsNil() || y.IsNil() || x.Elem().Type() != y.Elem().Type() {
			return false
		}
		d.descend(path, x.Elem(), y.Elem())
	case reflect.Slice, reflect.Array:
		for i := range x.Len() {
			d.descend(append(path, Step{Key: i}), x.Index(i), y.Index(i))
		}
	case reflect.Map:
		keys := append(x.MapKeys(), slices.DeleteFunc(y.MapKeys(), func(key reflect.Value) bool { return x.MapIndex(key).IsValid() })...)
		sort.Slice(keys, func(i, j int) bool { return fmt.Sprint(keys[i]) < fmt.Sprint(keys[j]) })
		for _, key := range keys {
			d.descend(append(path, Step{Key: key.Interface()}), x.MapIndex(key), y.MapIndex(key))
		}
	default:
		return false
	}
	return true
}

func (d *differ) fields(path []Step, x, y reflect.Value) {
	px, py, isMessage := address(x), address(y), planFor(x.Type()).message
	for i := range x.NumField() {
		f := x.Type().Field(i)
		if isBookkeeping(f.Name) || isMessage && !isDeclared(f) || f.Type.Size() == 0 {
			continue
		}
		if fx, fy := at(f.Type, offset(px, f.Offset)), at(f.Type, offset(py, f.Offset)); !emptyIsUnset(f) || fx.Len()+fy.Len() > 0 {
			d.descend(append(path, fieldStep(f.Name)), fx, fy)
		}
	}
}

// fieldStep leaves out the prefix that an opaque message's fields have.
func fieldStep(name string) Step { return Step{Field: strings.TrimPrefix(name, "xxx_hidden_")} }

// isWhole reports whether the parts of x and y would mean nothing to a reader, as
// with the bytes of a payload, or the elements of two slices that do not line up.
func isWhole(x, y reflect.Value) bool {
	switch t := x.Type(); {
	case (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && (t.Elem() == reflect.TypeFor[byte]() || x.Len() != y.Len()):
		return true
	case t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		// A type made from time.Time has no Equal method, so at one instant its zone can differ.
		return !(*time.Time)(address(x)).Equal(*(*time.Time)(address(y)))
	default:
		return t.PkgPath() == "net/netip" || t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[error]())
	}
}
