package equal

import (
	"reflect"
	"slices"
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
	d.via.report(c.load(x), c.load(y), &d)
	return d.found, d.agreed
}

type differ struct {
	via       *viaCmp
	path      cmp.Path
	found     []Difference
	agreed    int
	lastWhole int // the depth of the value on the path that is already counted as a whole, or -1
}

func (d *differ) PushStep(step cmp.PathStep) { d.path = append(d.path, step) }

func (d *differ) PopStep() {
	d.path = d.path[:len(d.path)-1]
	if d.lastWhole >= len(d.path) {
		d.lastWhole = -1
	}
}

func (d *differ) Report(r cmp.Result) {
	switch {
	case d.lastWhole >= 0 || r.ByIgnore():
		return
	case r.Equal():
		d.agreed++
		return
	}
	path := d.path
	if i := slices.IndexFunc(path, d.isWhole); i >= 0 {
		path, d.lastWhole = path[:i+1], i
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

// isWhole reports whether a value's parts would mean nothing to a reader, as
// with the words of a big.Int.
func (d *differ) isWhole(step cmp.PathStep) bool {
	t := step.Type()
	if r := d.via.ruleFor(t); r != nil {
		return !r.message
	}
	return t.PkgPath() == "net/netip" || t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[error]())
}
