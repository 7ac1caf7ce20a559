package equal

import (
	"fmt"
	"hash/maphash"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"
)

// Print is what a value looks like under the options.
type Print struct {
	Sure   uint64  // the same for equal values, if Comparer.ProbesAreSure
	Likely uint64  // mostly the same for equal values
	Rank   float64 // mostly close for equal values: it sums the numbers that an option compares
}

// Probe hashes the parts of the value at p that the options leave alone. It
// finds them by watching go-cmp compare the value with itself.
func (c *Comparer) Probe(p unsafe.Pointer) Print {
	v := c.cmp()
	if v.prober == nil {
		v.prober = &prober{c: c, reach: reachOf(c.options)}
	}
	value := c.load(p)
	v.probing, v.prober.print, v.prober.ranked = true, Print{}, 0
	cmp.Equal(value, value, append(slices.Clip(v.all), cmp.Reporter(v.prober))...)
	v.probing = false
	return v.prober.print
}

// ProbesAreSure reports whether Print.Sure holds for the values probed so far.
func (c *Comparer) ProbesAreSure() bool {
	return c.cmp().prober != nil && c.cmp().prober.reach != anything
}

// reach is what options may do to two values that they do not do to one value
// and itself.
type reach int

const (
	nothing   reach = iota // they go by type and field alone
	tolerance              // they may take floats, times, errors, slices and maps
	anything
)

// reachOf knows options by how they print. One that it does not know costs
// time and never changes a verdict.
func reachOf(options []cmp.Option) (r reach) {
	byType := []string{"Comparer(", "Transformer(",
		"FilterPath(cmpopts.structFilter.filter,", "FilterPath(cmpopts.typeFilter.filter,",
		"FilterPath(cmpopts.typesFilter.filter,", "FilterPath(cmpopts.ifaceFilter.filter,",
		"FilterPath(cmpopts.unexportedFilter.filter,", "FilterPath(cmpopts.xformFilter.filter,"}
	tolerant := []string{"FilterValues(cmpopts.areRealF", "FilterValues(cmpopts.areNaNsF",
		"FilterValues(cmpopts.areNonZeroTimes,", "FilterValues(cmpopts.areConcreteErrors,",
		"FilterValues(cmpopts.isEmpty,", "FilterValues(cmpopts.sliceSorter.filter,", "FilterValues(cmpopts.mapSorter.filter,"}
	for _, option := range options {
		text := fmt.Sprint(option)
		begins := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
		switch group, isGroup := option.(cmp.Options); {
		case isGroup:
			r = max(r, reachOf(group))
		case option == nil || reflect.TypeOf(option).Kind() == reflect.Func: // an exporter
		case slices.ContainsFunc(tolerant, begins):
			r = max(r, tolerance)
		case !slices.ContainsFunc(byType, begins):
			return anything
		}
	}
	return r
}

type prober struct {
	c      *Comparer
	reach  reach
	path   []place
	print  Print
	ranked int // how many numbers print.Rank has
}

type place struct {
	value   reflect.Value
	hash    uint64 // of the way here
	unsure  bool   // another value may be equal without agreeing here
	pending bool   // it has a rule, and is not hashed yet
}

func (p *prober) PushStep(step cmp.PathStep) {
	var here place
	if n := len(p.path); n > 0 {
		parent := &p.path[n-1]
		here.hash, here.unsure = parent.hash, parent.unsure
		if _, isField := step.(cmp.StructField); isField && parent.pending {
			parent.pending = false
			p.addWhole(parent)
		}
	}
	switch step := step.(type) {
	case cmp.StructField:
		here.hash = Mix(here.hash, uint64(step.Index()))
	case cmp.SliceIndex:
		here.hash = Mix(here.hash, uint64(step.Key()))
	case cmp.MapIndex:
		here.hash, _ = p.mixScalar(here.hash, step.Key())
	}
	here.value, _ = step.Values()
	if r := p.c.viaCmp.ruleFor(step.Type()); r != nil {
		here.unsure, here.pending = true, !r.message
	}
	here.unsure = here.unsure || p.reach == tolerance && isTolerated(step.Type())
	p.path = append(p.path, here)
}

func (p *prober) PopStep() { p.path = p.path[:len(p.path)-1] }

func (p *prober) Report(r cmp.Result) {
	here := &p.path[len(p.path)-1]
	switch {
	case !r.Equal():
		p.reach = anything // go-cmp skips parts of a value that differs from itself
	case r.ByIgnore() || r.ByCycle() || !here.value.IsValid():
	case r.ByFunc():
		p.addRank(here)
	case r.ByMethod() && here.value.Type() != reflect.TypeFor[time.Time]():
		p.addWhole(here)
	default:
		if h, ok := p.mixScalar(here.hash, here.value); ok {
			p.print.Likely += h
			if !here.unsure {
				p.print.Sure += h
			}
		}
	}
}

// addWhole hashes a value that a method compares.
func (p *prober) addWhole(here *place) {
	p.c.loose = 0
	sure := p.c.hash(here.hash, p.c.planFor(here.value.Type()).steps, address(here.value))
	p.print.Likely += sure + p.c.loose
}

func (p *prober) addRank(here *place) {
	var n float64
	switch v := here.value; {
	case v.CanFloat():
		n = v.Float()
	case v.CanInt():
		n = float64(v.Int())
	case v.CanUint():
		n = float64(v.Uint())
	case v.Type() == reflect.TypeFor[time.Time]():
		n = float64(v.Interface().(time.Time).UnixMicro()) / 1e6
	}
	if !math.IsNaN(n) && !math.IsInf(n, 0) {
		// Uneven weights keep the points of a grid from sharing a rank.
		p.print.Rank += n * math.Sqrt(float64(2+p.ranked))
		p.ranked++
	}
}

func (p *prober) mixScalar(h uint64, v reflect.Value) (mixed uint64, ok bool) {
	switch {
	case v.Kind() == reflect.String:
		return Mix(h, maphash.String(p.c.seed, v.String())), true
	case v.Kind() == reflect.Bool:
		return Mix(h, maphash.Comparable(p.c.seed, v.Bool())), true
	case v.CanInt():
		return Mix(h, uint64(v.Int())), true
	case v.CanUint():
		return Mix(h, v.Uint()), true
	case v.CanFloat():
		return mixFloat(h, v.Float()), true
	case v.Type() == reflect.TypeFor[time.Time]():
		return MixTime(h, v.Interface().(time.Time)), true
	}
	return h, false
}

func isTolerated(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Slice, reflect.Map:
		return true
	}
	return t.NumMethod() > 0 && t.Implements(reflect.TypeFor[error]()) || t == reflect.TypeFor[time.Time]()
}
