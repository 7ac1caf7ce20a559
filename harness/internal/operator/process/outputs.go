package process

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/show"
)

// Outputs is the main and side outputs of an operator that runs a user's functions.
type Outputs struct {
	Node      *flow.Node
	Main      *flow.Outlet
	sides     []side
	discarded map[string]int // by side output
	spelling
}

// Emit sends a record to the main output.
func (o *Outputs) Emit(record any) {
	o.checkCall()
	o.Main.Offer(record)
}

func (o *Outputs) checkCall() {
	if !o.Node.Lending() {
		o.Node.UsedLate("the Context")
	}
}

type side struct {
	name string
	*flow.Outlet
}

// find returns the side output of this name, or nil.
func (o *Outputs) find(name string, t reflect.Type) (*flow.Outlet, error) {
	for _, s := range o.sides {
		if s.name != name {
			continue
		}
		if s.Stream().Type() != t {
			return nil, fmt.Errorf("the side output %q is used for %v and for another type; give each its own name", name, t)
		}
		return s.Outlet, nil
	}
	return nil, nil
}

// Side returns the operator's side output of this name, for records like this one, which it adds if new.
func (o *Outputs) Side(name string, record any) *flow.Stream {
	t := reflect.TypeOf(record).Elem()
	out, err := o.find(name, t)
	if o.Node.Check(err); out == nil {
		out = o.Node.Outlet(t, "side output "+strconv.Quote(name))
		o.sides = append(o.sides, side{name, out})
		o.ask(sideOf(t), name)
	}
	return out.Stream()
}

// EmitSide sends a record to a side output. As in Flink, one that nothing takes
// discards it.
func (o *Outputs) EmitSide(name string, record any) {
	o.checkCall()
	switch out, err := o.find(name, reflect.TypeOf(record).Elem()); {
	case err != nil:
		o.Node.Runtime.Mistake("%w", err)
	case out != nil && out.Consumed():
		out.Offer(record)
	case o.discarded == nil:
		o.discarded = map[string]int{}
		fallthrough
	default:
		if o.discarded[name]++; o.discarded[name] == 1 {
			o.use(sideOf(reflect.TypeOf(record).Elem()), name)
		}
	}
}

// Explain speaks only if a side output that is taken got nothing, as when one of
// the two names is misspelt.
func (o *Outputs) Explain(r *why.Report) {
	if !slices.ContainsFunc(o.sides, func(s side) bool { return s.Consumed() && s.Gave == 0 }) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(o.discarded)) {
		r.Section("discarded %s for the side output %q, which nothing takes", show.Count(o.discarded[name], "record"), name)
	}
}
