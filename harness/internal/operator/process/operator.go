// Package process holds the operators that run a user's functions with a context: with keyed
// state and timers, with a broadcast input, or without a key.
package process

import (
	"reflect"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
)

// Operator keeps a slot with the ID 0 for each key that has state or timers. The user's
// functions are set before it is added to the pipeline.
type Operator struct {
	keyed.Operator
	Outputs Outputs
	// Scope is that of the user's functions.
	Scope Scope
	// Records has the user's function for each keyed input.
	Records [2]func(record any) error
	// Timer is the user's function for timers, or nil.
	Timer func(d timers.Domain, at time.Time, name string) error

	// The single value of each key.
	lifetime
	values any // the column of the user's states
	states []state
	flat   bool // assignment copies a state
	stored any  // in a run that is watched, a copy of the state as it was read or set
	copied int  // elements copied for such checks, less the allowance for each

	slot       keyed.Slot // that of the call under way, or 0
	named      []*named
	timerNames []string // a column
	expires    bool     // some state has a time to live
	untilSweep int
	unclaimed  []*named // those of an upgrade that the user has not migrated
	broadcast  *broadcast
}

type state struct {
	has         bool
	namedTimers int32
	touched     int64 // the clock's time, for the time to live
}

// New returns the operator of n, whose results are like the record out. values is the column of
// the user's states.
func New(n *flow.Node, out, values any, from ...*keyed.Stream) *Operator {
	o := &Operator{Outputs: Outputs{Node: n, Main: n.OutletOf(out)}, values: values}
	o.Scope = Scope{Outputs: &o.Outputs, Op: o}
	o.Init(n, o, from...)
	o.Keep(values)
	o.Keep(&o.states)
	return o
}

// Open implements flow.Operator.
func (o *Operator) Open(subtasks []*flow.Subtask) {
	o.slot, o.stored, o.untilSweep = 0, nil, minSweep
	o.flat = o.Node.Runtime.Copier.Flat(reflect.TypeOf(o.values).Elem().Elem())
	for _, s := range o.named {
		s.stored = nil
	}
	if o.Operator.Open(subtasks); o.broadcast != nil {
		o.broadcast.open(subtasks)
	}
}

// Values implements keyed.Keeper.
func (o *Operator) Values() any { return o.values }

// HasValue implements keyed.Keeper. It clears a value that has expired.
func (o *Operator) HasValue(slot keyed.Slot) bool {
	s := &o.states[slot]
	if s.has && o.expired(s.touched, o.Node.Runtime.Now()) {
		o.clear(slot)
	}
	return s.has
}

// Holds implements keyed.Keeper. State that has expired does not count.
func (o *Operator) Holds(slot keyed.Slot) bool {
	if o.HasValue(slot) {
		return true
	}
	for _, s := range o.named {
		if s.count(slot) > 0 {
			return true
		}
	}
	return false
}

// occupied is Holds, but counts what has expired and is still in memory.
func (o *Operator) occupied(slot keyed.Slot) bool {
	if o.states[slot].has {
		return true
	}
	for _, s := range o.named {
		if s.ledgers[slot].count > 0 {
			return true
		}
	}
	return false
}

// release removes a key's slot if nothing is left in it.
func (o *Operator) release(slot keyed.Slot) {
	if !o.occupied(slot) && o.states[slot].namedTimers == 0 && !o.HasTimers(slot) {
		o.Remove(slot)
	}
}

func (o *Operator) clear(slot keyed.Slot) {
	if o.states[slot].has = false; !o.flat {
		keyed.Element(o.values, slot).SetZero()
	}
}

// gain precedes the addition of state to a slot. Keys are listed in the order in which they
// came to have any.
func (o *Operator) gain(slot keyed.Slot) {
	if !o.Holds(slot) {
		o.Renew(o.KeyOf(slot))
	}
}

// ValueSet implements keyed.Keeper.
func (o *Operator) ValueSet(slot keyed.Slot) {
	s, now := &o.states[slot], o.Node.Runtime.Now()
	if !s.has || o.expired(s.touched, now) {
		s.has = false
		o.gain(slot)
	}
	s.has, s.touched = true, now
}

// Save implements flow.Operator.
func (o *Operator) Save() func() {
	restore := o.Operator.Save()
	if o.broadcast == nil {
		return restore
	}
	saved := o.broadcast.save()
	return func() {
		restore()
		o.broadcast.load(saved)
	}
}

// Explain implements flow.Operator.
func (o *Operator) Explain(r *why.Report) {
	o.Operator.Explain(r)
	o.ExplainTimers(r)
	o.Outputs.Explain(r)
	o.ExplainLookups(r, o.Outputs.Main, missedRow)
	if rt := o.Node.Runtime; o.expires && rt.Now() == rt.ClockStart && o.Outputs.Main.Gave < o.Node.Took {
		r.Section("keeps state with a time to live, and none has expired: that goes by the clock, which only Advance moves")
	}
}
