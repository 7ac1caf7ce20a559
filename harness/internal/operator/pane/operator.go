// Package pane is the one window operator. A Fold makes it a list, reduce or
// aggregate window, a coGroup or a window join. Each window is a slot whose ID is
// the window's start.
package pane

import (
	"reflect"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/testsink"
)

// Operator runs the windows of all subtasks. Its Fold is set before Add.
type Operator struct {
	keyed.Operator
	Fold
	Out  *flow.Outlet
	Late [2]*flow.Outlet
	// Firing is for Fold.Result to read.
	Firing Firing

	spec     windowing.Spec
	contents []content
	customs  []any      // the states of a custom trigger
	recents  [][]recent // the records of windows that evict
	missed   why.Sample // windows closed with records that no firing had
	// copies has, for each input whose records hold references, room for a copy of one.
	copies [2]any
	// plain says that a window has one timer, for its end, when it fires and is forgotten.
	// That is all that the default trigger asks for without lateness, so it is not asked.
	plain bool
	// quiet is the size of tumbling event-time windows with the default trigger, or else 0.
	quiet uint64
	flat  bool // no record or accumulator holds references

	// A record of a time in [from, until) is in the windows that start at first,
	// first+slide and so on to final, each with its last instant span later.
	from, until, first, final, slide, span int64

	context windowing.Context
	slot    keyed.Slot      // the window whose trigger is running
	origin  *collect.Origin // that of the last firing, which the next key's mostly repeats
	origins []collect.Origin
}

// Firing is a window as it fires.
type Firing struct {
	Key        keyed.Key
	Slot       keyed.Slot
	Start, End time.Time
	Timing     testsink.Timing
	Index      int
	// Held counts each input's records in the accumulator.
	Held [2]int
}

// content is what the operator itself knows of a window.
type content struct {
	last    int64  // the last instant, end - 1
	held    [2]int // each input's records since the last purge
	unseen  int    // how many of those no firing has had
	firings int
	trigger windowing.State
}

// count counts a record, and reports whether it is its input's first.
func (c *content) count(input int) bool {
	c.unseen++
	c.held[input&1]++
	return c.held[input&1] == 1
}

func (c *content) records() int { return c.held[0] + c.held[1] }

// New returns the operator of the node with this main outlet, and one input or two.
func New(out *flow.Outlet, spec windowing.Spec, from ...*keyed.Stream) *Operator {
	n, o := out.Node(), &Operator{Out: out, spec: spec}
	o.Init(n, o, from...)
	n.Unites = true
	sides := [...]string{"late output", "left late output", "right late output"}
	for i, in := range from {
		o.Late[i] = n.Outlet(in.Source().Type(), sides[len(from)-1+i])
	}
	o.context.Host, o.context.Domain, o.Finite = (*host)(o), spec.Domain, spec.Trigger.Custom == nil
	o.context.Lateness = spec.Lateness
	return o
}

// Add puts the operator in the pipeline.
func (o *Operator) Add() {
	o.Node.Require("merge, which sessions need,", o.spec.Shape == windowing.Session && o.Merge == nil && !o.Lists)
	o.Keep(&o.contents)
	for input, late := range o.Late {
		if late != nil {
			o.Node.Check(o.spec.Check(late.Stream().Type()))
			o.Keep(o.Accumulators[input])
		}
	}
	if o.spec.Trigger.Custom != nil {
		o.Keep(&o.customs)
	}
	if o.spec.Keep > 0 {
		o.Keep(&o.recents)
	}
	if o.Late[1] != nil {
		o.watchJoin()
	}
	o.Node.Add(o)
}

// Open implements flow.Operator.
func (o *Operator) Open(subtasks []*flow.Subtask) {
	o.Operator.Open(subtasks)
	if spec := &o.spec; spec.Trigger.Rule == windowing.AtEnd {
		o.plain = spec.Shape <= windowing.Session && spec.Lateness == 0
		if spec.Shape == windowing.Fixed && spec.Size == spec.Slide && spec.EventTime() {
			o.quiet = uint64(spec.Size)
		}
	}
	copier := &o.Node.Runtime.Copier
	o.flat = o.Lists || copier.Flat(reflect.TypeOf(o.Accumulators[0]).Elem().Elem())
	for input, late := range o.Late {
		if late != nil && !copier.Flat(late.Stream().Type()) {
			o.copies[input], o.flat = reflect.New(late.Stream().Type()).Interface(), false
		}
	}
}

// Save implements flow.Operator.
func (o *Operator) Save() func() {
	restore, missed := o.Operator.Save(), o.missed
	return func() {
		restore()
		o.missed = missed
	}
}
