package equal

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"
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

// Differences lists where the values at x and y disagree, and counts the
// places where they agree.
func (c *Comparer) Differences(x, y unsafe.Pointer) (differences []Difference, agreed int) {
	d := differ{via: c.cmp(), lastWhole: -1}
	cmp.Equal(c.load(x), c.load(y), cmp.FilterPath(d.aligning, cmp.Ignore()), cmp.Options(d.via.all), cmp.Reporter(&d))
	return d.found, d.agreed
}

type differ struct {
	via       *viaCmp
	path      cmp.Path
	before    []int // what agreed was at each step of the path
	found     []Difference
	agreed    int
	lastWhole int // the depth of the value on the path that is already counted as a whole, or -1
}

// aligning reports whether go-cmp is only trying out a pair of elements, which it
// does not tell a reporter. It aligns two slices from a random end on purpose;
// finding every pair that it tries equal makes it go by index.
func (d *differ) aligning(path cmp.Path) bool {
	index, ok := path.Last().(cmp.SliceIndex)
	if !ok || len(path) == len(d.path) {
		return false
	}
	ix, iy := index.SplitKeys()
	return ix >= 0 && iy >= 0
}

func (d *differ) PushStep(step cmp.PathStep) {
	d.path, d.before = append(d.path, step), append(d.before, d.agreed)
}

func (d *differ) PopStep() {
	d.path, d.before = d.path[:len(d.path)-1], d.before[:len(d.path)-1]
	if d.lastWhole >= len(d.path) {
		d.lastWhole = -1
	}
}

func (d *differ) Report(r cmp.Result) {
	switch {
	case d.lastWhole >= 0 || r.ByIgnore() && !d.settledByRule():
		return
	case r.Equal():
		d.agreed++
		return
	}
	path := d.path
	if i := slices.IndexFunc(path, d.isWhole); i >= 0 {
		path, d.lastWhole, d.agreed = path[:i+1], i, d.before[i]
	}
	found := Difference{After: d.agreed}
	found.X, found.Y = path.Last().Values()
	if d.via.atSchema(path) && found.X.IsValid() && found.Y.IsValid() {
		found.X, found.Y = schemaName(found.X), schemaName(found.Y)
	}
	for _, step := range path {
		switch step := step.(type) {
		case cmp.StructField:
			found.Path = append(found.Path, Step{Field: step.Name()})
		case cmp.MapIndex:
			found.Path = append(found.Path, Step{Key: step.Key().Interface()})
		case cmp.SliceIndex:
			ix, iy := step.SplitKeys()
			if ix < 0 {
				ix = iy
			}
			found.Path = append(found.Path, Step{Key: ix})
		}
	}
	d.found = append(d.found, found)
}

// settledByRule reports whether an ignored field is the first of a value that
// its rule found equal, and so stands for that value.
func (d *differ) settledByRule() bool {
	field, ok := d.path.Last().(cmp.StructField)
	if !ok || field.Index() != 0 {
		return false
	}
	r := d.via.ruleFor(d.path.Index(-2).Type())
	return r != nil && !r.message
}

// isWhole reports whether a value's parts would mean nothing to a reader, as
// with the words of a big.Int, the bytes of a payload, or the elements of two
// slices that do not line up.
func (d *differ) isWhole(step cmp.PathStep) bool {
	t := step.Type()
	if r := d.via.ruleFor(t); r != nil {
		return !r.message
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		if x, y := step.Values(); t.Elem() == reflect.TypeFor[byte]() || x.IsValid() && y.IsValid() && x.Len() != y.Len() {
			return true
		}
	case reflect.Struct:
		// A type made from time.Time has no Equal method, so at one instant its zone can differ.
		if x, y := step.Values(); t.ConvertibleTo(reflect.TypeFor[time.Time]()) && x.IsValid() && y.IsValid() {
			return !(*time.Time)(address(x)).Equal(*(*time.Time)(address(y)))
		}
	}
	return t.PkgPath() == "net/netip" || t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[error]())
}
