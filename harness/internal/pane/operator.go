// Package pane is the one window operator. A Fold makes it a list, reduce or
// aggregate window, a coGroup or a window join.
package pane

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/millis"
)

// content is one key's window. Its slot's ID is the window's start.
type content[A any] struct {
	acc     A     `checkpoint:"inline"`
	last    int64 // the last instant, end - 1
	records int   // in acc
	unseen  int   // of those, how many no firing has had
	firings int
	trigger windowing.State `checkpoint:"inline"`
}

// Ends is an operator's outputs and what a test may ask it, whatever its accumulator.
type Ends[K comparable, L, R, O any] struct {
	flow.Operator
	Out       flow.Outlet[O]
	LateLeft  flow.LateOutlet[L]
	LateRight flow.LateOutlet[R]
	Windows   interface{ Windows() []window.Open[K] }
}

type operator[K comparable, L, R, A, O any] struct {
	Ends[K, L, R, O]
	keyed.Router[K]
	spec   windowing.Spec
	fold   Fold[K, L, R, A, O]
	left   keyed.Inlet[K, L]
	right  keyed.Inlet[K, R]
	panes  keyed.Group[K, content[A]]
	missed flow.Sample[window.Open[K]] // closed with records that no firing had
}

// New returns the operator of n. right is zero if there is only one input.
func New[K comparable, L, R, A, O any](n *flow.Node, spec windowing.Spec, left keyed.Stream[K, L], right keyed.Stream[K, R], fold Fold[K, L, R, A, O]) *Ends[K, L, R, O] {
	if spec.Keep > 0 {
		return assemble(n, spec, left, right, evicting(fold, spec.Keep))
	}
	return assemble(n, spec, left, right, fold)
}

func assemble[K comparable, L, R, A, O any](n *flow.Node, spec windowing.Spec, left keyed.Stream[K, L], right keyed.Stream[K, R], fold Fold[K, L, R, A, O]) *Ends[K, L, R, O] {
	o := &operator[K, L, R, A, O]{Router: keyed.Router[K]{Node: n}, spec: spec, fold: fold}
	o.Operator, o.Ends.Windows = o, o
	o.left.Init(&o.Router, left)
	o.Out.Init(n, "")
	o.LateLeft.Init(n, "late output")
	if right.Key != nil {
		o.right.Init(&o.Router, right)
		o.LateLeft.Init(n, "left late output")
		o.LateRight.Init(n, "right late output")
	}
	return &o.Ends
}

// UnitesInputs tells the runtime that, as in Flink, the two inputs are merged as
// a union is.
func (o *operator[K, L, R, A, O]) UnitesInputs() {}

// Open implements flow.Operator.
func (o *operator[K, L, R, A, O]) Open(subtasks []*flow.Subtask) {
	o.panes.Open(subtasks)
	for _, s := range subtasks {
		t := newTask(o, s)
		o.Drive(s, t.store)
		bind(t, &o.left, &o.LateLeft, o.fold.AddLeft)
		if o.right.Key != nil {
			bind(t, &o.right, &o.LateRight, o.fold.AddRight)
		}
	}
}

// Save implements flow.Saver.
func (o *operator[K, L, R, A, O]) Save() func() {
	restore, missed := o.panes.Save(o.Subtask), o.missed
	return func() {
		restore()
		o.missed = missed
	}
}

// bind lays the path of a record: into each of its windows that is open, or
// else to the late output.
func bind[K comparable, L, R, A, O, T any](t *task[K, L, R, A, O], in *keyed.Inlet[K, T], lateOutlet *flow.LateOutlet[T], add func(*A, T, bool)) {
	n, spec, store, keyOf := t.Node, &t.spec, t.store, in.Key
	late, eventTime := flow.Late[K](lateOutlet, t.subtask), spec.EventTime()
	var record *T // for the user's gap function or trigger
	if spec.Gap != nil || spec.Trigger.Custom != nil {
		record = new(T)
	}
	in.Bind(t.subtask, func(v T, stamp flow.Stamp) {
		done := false
		defer in.BlameUnless(&done, v)
		n.Took++
		at, watermark := stamp.At, millis.None
		if eventTime {
			watermark = t.subtask.Watermark
		} else {
			at = n.Runtime.Now()
		}
		if record != nil {
			*record, t.context.Record = v, record
		}
		if at < t.from || at >= t.until {
			t.place(at)
		}
		cell, taken := store.Cell(keyOf(v)), false
		for start := t.first; start <= t.final; start += t.slide {
			var slot *keyed.Slot[K, content[A]]
			var changed bool // the window is new, or has grown
			if spec.Shape == windowing.Session {
				slot, changed = t.session(cell, start, watermark)
			} else if last := start + t.span; !t.closed(last, watermark) {
				if slot, changed = store.Slot(cell, start); changed {
					t.begin(slot, last)
				}
			}
			if slot == nil {
				continue
			}
			p := &slot.Value
			add(&p.acc, v, p.records == 0)
			p.records++
			p.unseen++
			taken = true
			// Until the end is reached, the default trigger would only set its timer again.
			if changed || spec.Trigger.Rule != windowing.AtEnd || p.last <= watermark {
				t.onRecord(slot, stamp.At, changed)
			}
		}
		if !taken && t.closed(at, watermark) {
			late(cell.Key, v, flow.Stamp{At: stamp.At})
		}
		done = true
	})
}

// place finds the windows that hold at, and the times for which they are the same.
func (t *task[K, L, R, A, O]) place(at int64) {
	spec := &t.spec
	t.Node.CheckEventTime(at)
	switch spec.Shape {
	case windowing.Fixed:
		t.first, t.final = spec.Starts(at)
		t.slide, t.span = spec.Slide, spec.Size-1
		// They change when the next window starts, or the first one ends.
		t.from, t.until = max(t.final, t.first-spec.Slide+spec.Size), min(t.final+spec.Slide, t.first+spec.Size)
	case windowing.Session:
		t.first, t.final, t.slide = at, at, 1
	default:
		t.first, t.final, t.slide, t.span = 0, 0, 1, millis.End
		t.from, t.until = millis.None, millis.End
	}
}

// closed reports whether a window with this last instant takes no more records.
// For an instant, it is whether a record of that time is late.
func (t *task[K, L, R, A, O]) closed(last, watermark int64) bool {
	return last+t.spec.Lateness <= watermark
}

// closing is when a window is forgotten.
func (t *task[K, L, R, A, O]) closing(p *content[A]) (timers.Domain, int64) {
	return t.spec.Domain, p.last + t.spec.Lateness
}
