package equal

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Probes are what some values look like under the options.
type Probes struct {
	Sure   []uint64  // the same for equal values, unless Doubtful
	Likely []uint64  // mostly the same for equal values
	Ranks  []float64 // mostly close for equal values: each sums the numbers that an option compares
	// Doubtful says that there is a custom filter. It may take two values that differ,
	// although it leaves each alone when that is compared with itself.
	Doubtful bool
}

// Probe hashes the parts of n values that the options leave alone. It finds
// them by watching go-cmp compare each value with itself.
func (c *Comparer) Probe(n int, value func(i int) Ref) Probes { return c.options.probe(n, value) }

func (v *viaCmp) probe(n int, value func(i int) Ref) Probes {
	all := Probes{Sure: make([]uint64, n), Likely: make([]uint64, n), Ranks: make([]float64, n)}
	p := &prober{viaCmp: v, reach: reachOf(v.user), maxDepth: math.MaxInt}
	for i := 0; i < n; i++ {
		r := value(i)
		if !r.Valid() {
			continue
		}
		p.sure, p.likely, p.rank, p.ranked, p.fuel = 0, 0, 0, 0, 8*fuel
		p.compare(r, r, p)
		all.Sure[i], all.Likely[i], all.Ranks[i] = p.sure, p.likely, p.rank
		if p.fuel < 0 { // it is a graph, so start again and stay near the top of each value
			p.maxDepth, i = 2, -1
		}
	}
	all.Doubtful = p.reach == anything
	return all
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
	*viaCmp
	reach    reach
	places   []place // one for each step of the path
	maxDepth int

	// Of the present value:
	sure, likely uint64
	rank         float64
	ranked       int // how many numbers rank has
	fuel         int
}

type place struct {
	value       reflect.Value
	hash        uint64 // of the way here
	depth       int    // how many references of unbounded types lead here
	unsure      bool   // another value may be equal without agreeing here
	transformed bool   // an option made the value
}

func (p *prober) enter(step cmp.PathStep) {
	var here place
	depth := len(p.path) - 1
	if depth > 0 {
		here = p.places[depth-1]
		parent := &p.frames[depth-1]
		if k := parent.typ.Kind(); parent.unbounded && (k == reflect.Pointer || k == reflect.Slice || k == reflect.Map) {
			if here.depth++; p.maxDepth == math.MaxInt {
				p.fuel--
			}
		}
		switch step := step.(type) {
		case cmp.StructField:
			if parent.method != nil && step.Index() == 0 {
				p.addWhole(&here)
			}
			here.hash = Mix(here.hash, uint64(step.Index()))
			// An opaque message may hold a stale value, or one that it has not decoded yet.
			here.unsure = here.unsure || parent.message && strings.HasPrefix(strings.ToLower(step.Name()), "xxx_")
		case cmp.SliceIndex:
			here.hash = Mix(here.hash, uint64(step.Key()))
		case cmp.MapIndex:
			here.hash, _ = p.mixScalar(here.hash, step.Key())
		case cmp.Transform:
			here.transformed = true
		}
	}
	here.value, _ = step.Values()
	f := &p.frames[depth]
	if f.message && len(f.steps[0].elem.steps) == 0 {
		p.reach = anything // a dynamic message may equal a generated one
	}
	here.unsure = here.unsure || f.method != nil && !f.method.Native || p.reach >= tolerance && isTolerated(step.Type())
	p.places = append(p.places[:depth], here)
}

func (p *prober) skips() bool { return p.fuel < 0 || p.places[len(p.path)-1].depth > p.maxDepth }

func (p *prober) report(r cmp.Result) {
	here := &p.places[len(p.path)-1]
	switch {
	case !r.Equal():
		p.reach = anything // an option may treat a value that differs from itself in any way
	case r.ByIgnore() || r.ByCycle() || !here.value.IsValid():
	case r.ByFunc():
		p.addRank(here)
	case r.ByMethod():
		p.addWhole(here)
	default:
		if h, ok := p.mixScalar(here.hash, here.value); ok {
			p.add(here, h, h)
		}
	}
}

func (p *prober) add(here *place, sure, likely uint64) {
	if p.likely += likely; !here.unsure {
		p.sure += sure
	}
}

// addWhole hashes a value that a method compares.
func (p *prober) addWhole(here *place) {
	whole := planFor(here.value.Type())
	sure, likely := p.c.hashWhole(whole, address(here.value))
	if whole.method.Order != nil && (here.transformed || p.c.root.unbounded) {
		sure = 0 // Classify may not have seen it
	}
	p.add(here, Mix(here.hash, sure), Mix(here.hash, likely))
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
		p.rank += n * math.Sqrt(float64(2+p.ranked))
		p.ranked++
	}
}

func (p *prober) mixScalar(h uint64, v reflect.Value) (mixed uint64, ok bool) {
	if v.Kind() == reflect.String {
		return p.c.MixString(h, v.String()), true
	}
	bits, ok := scalarBits(v)
	return Mix(h, bits), ok
}

// scalarBits returns a number that is the same for equal booleans and numbers.
func scalarBits(v reflect.Value) (bits uint64, ok bool) {
	switch {
	case v.CanInt():
		return uint64(v.Int()), true
	case v.CanUint():
		return v.Uint(), true
	case v.CanFloat():
		return floatBits(v.Float()), true
	case v.Kind() == reflect.Bool && v.Bool():
		return 1, true
	}
	return 0, v.Kind() == reflect.Bool
}

func isTolerated(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Slice, reflect.Map:
		return true
	}
	return t.NumMethod() > 0 && t.Implements(reflect.TypeFor[error]()) || t == reflect.TypeFor[time.Time]()
}
