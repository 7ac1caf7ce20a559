package process

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/show"
)

// side is a side output. Its any values hide only the type of its records.
type side struct {
	name   string
	gave   *int
	outlet any                     // a *flow.Outlet
	open   func(*flow.Subtask) any // returns a flow.Emit
}

type sideEmitter struct {
	name string
	emit any
}

// Side returns the operator's side output of this name, which it adds if new.
func Side[X any, K comparable, S, O any](o *Operator[K, S, O], name string) (*flow.Outlet[X], error) {
	out := &flow.Outlet[X]{}
	out.Init(o.Node, "side output "+strconv.Quote(name))
	for _, s := range o.sides {
		if s.name == name {
			if same, ok := s.outlet.(*flow.Outlet[X]); ok {
				return same, nil
			}
			return out, clash[X](name)
		}
	}
	o.sides = append(o.sides, side{name, &out.Gave, out, func(s *flow.Subtask) any {
		emit := out.Emitter(s)
		return func(v X, stamp flow.Stamp) {
			out.Gave++
			emit(v, stamp)
		}
	}})
	return out, nil
}

func clash[X any](name string) error {
	return fmt.Errorf("the side output %q is used for %v and for another type; give each its own name", name, reflect.TypeFor[X]())
}

// EmitSide sends a record to a side output. As in Flink, one that nothing takes
// discards it.
func EmitSide[X any](c *Call, name string, v X) {
	for _, s := range c.sides {
		if s.name == name {
			emit, ok := s.emit.(flow.Emit[X])
			if !ok {
				c.node.Runtime.Mistake("%w", clash[X](name))
			}
			emit(v, flow.Stamp{At: c.at})
			return
		}
	}
	c.discarded.count(name)
}

// discards counts the records for side outputs that nothing takes, by name.
type discards struct{ byName map[string]int }

func (d *discards) count(name string) {
	if d.byName == nil {
		d.byName = map[string]int{}
	}
	d.byName[name]++
}

// explain speaks only if a side output that is taken got nothing, as when one of
// the two names is misspelt.
func (d *discards) explain(r *flow.Report, taken []side) {
	if !slices.ContainsFunc(taken, func(s side) bool { return *s.gave == 0 }) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(d.byName)) {
		r.Section("discarded %s for the side output %q, which nothing takes", show.Count(d.byName[name], "record"), name)
	}
}
