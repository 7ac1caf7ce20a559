package equal

import (
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
)

// viaCmp compares with go-cmp, under the user's options and the default rules.
//
// Two comparers for one value make go-cmp panic, so the defaults are not
// comparers. They wait until go-cmp enters a struct's fields, which shows that
// no option took the struct, and have the fields ignored if its rule finds it
// equal. If not, the fields are compared, so options apply within them too.
type viaCmp struct {
	user    []cmp.Option
	all     []cmp.Option
	rules   map[reflect.Type]*rule
	structs []structState // by depth, along go-cmp's present path

	metFuncs  bool
	skipFuncs bool
	probing   bool
	prober    *prober
}

type structState struct {
	rule           *rule
	decided, equal bool
}

func (c *Comparer) cmp() *viaCmp {
	if c.viaCmp == nil {
		v := &viaCmp{rules: map[reflect.Type]*rule{}}
		v.user = slices.Concat(c.options, []cmp.Option{cmp.Exporter(func(reflect.Type) bool { return true })})
		// First, because go-cmp asks no further once an option ignores a value.
		v.all = slices.Concat([]cmp.Option{cmp.FilterPath(v.settled, cmp.Ignore())}, v.user)
		v.all = append(v.all, cmp.FilterPath(v.atSchema, cmp.Comparer(func(x, y any) bool { return x == y })))
		c.viaCmp = v
	}
	return c.viaCmp
}

func (v *viaCmp) equal(x, y any) bool {
	v.metFuncs = false
	if cmp.Equal(x, y, v.all...) {
		return true
	}
	if v.metFuncs {
		v.skipFuncs = true
		if cmp.Equal(x, y, v.all...) {
			panic(errFuncs)
		}
		v.skipFuncs = false
	}
	return false
}

// ruleFor returns t's rule, if go-cmp would not follow it unaided.
func (v *viaCmp) ruleFor(t reflect.Type) *rule {
	if t.Kind() != reflect.Struct && t.PkgPath() == "" {
		return nil
	}
	r, known := v.rules[t]
	if !known {
		if r = ruleFor(t); r != nil && r.native {
			r = nil
		}
		v.rules[t] = r
	}
	return r
}

// settled reports whether a default rule finds the values at the end of path equal.
func (v *viaCmp) settled(path cmp.Path) bool {
	depth, last := len(path)-1, path.Last()
	x, y := last.Values()
	if !x.IsValid() || !y.IsValid() {
		return false
	}
	if field, ok := last.(cmp.StructField); ok && v.structs[depth-1].settles(path[depth-1], field, v.probing) {
		return true
	}
	r := v.ruleFor(last.Type())
	switch {
	case x.Kind() == reflect.Struct:
		v.structs = slices.Grow(v.structs[:min(depth, len(v.structs))], depth+1)[:depth+1]
		v.structs[depth] = structState{rule: r}
		return false
	case r != nil:
		return r.equal(address(x), address(y)) && !v.claimed(x, y)
	case x.Kind() == reflect.Func && !x.IsNil() && !y.IsNil():
		v.metFuncs = true
		return v.skipFuncs && !v.claimed(x, y)
	}
	return false
}

// atSchema reports whether path ends at a schema that a message refers to.
// That is compared by identity: it is a cyclic graph, too large to walk.
func (v *viaCmp) atSchema(path cmp.Path) bool {
	return isSchema(path.Last().Type()) && slices.ContainsFunc(path, func(step cmp.PathStep) bool {
		r := v.ruleFor(step.Type())
		return r != nil && r.message
	})
}

func (s *structState) settles(parent cmp.PathStep, field cmp.StructField, probing bool) bool {
	if s.rule == nil {
		return false
	}
	if s.rule.message && (probing || isBookkeeping(field.Name())) {
		return isBookkeeping(field.Name())
	}
	if !s.decided {
		x, y := parent.Values()
		s.decided, s.equal = true, s.rule.equal(address(x), address(y))
	}
	return s.equal
}

// claimed reports whether one of the user's comparers or transformers takes x
// and y. It serves values that have no fields to wait for.
func (v *viaCmp) claimed(x, y reflect.Value) bool {
	var c claim
	cmp.Equal(x.Interface(), y.Interface(), append(slices.Clip(v.user), cmp.Reporter(&c))...)
	return c.claimed
}

type claim struct {
	depth   int
	claimed bool
}

func (c *claim) PushStep(step cmp.PathStep) {
	c.depth++
	_, transformed := step.(cmp.Transform)
	c.claimed = c.claimed || c.depth == 2 && transformed
}

func (c *claim) Report(r cmp.Result) { c.claimed = c.claimed || c.depth == 1 && r.ByFunc() }

func (c *claim) PopStep() { c.depth-- }
