package pane

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/internal/millis"
)

// input is what one subtask needs for the records of one input.
type input[K comparable, L, R, A, O, T any] struct {
	task   *task[K, L, R, A, O]
	inlet  *keyed.Inlet[K, T]
	add    func(*A, T, bool)
	late   flow.Late[K, T]
	record *T // for the user's gap function or trigger, if there is one
}

// bind lays the path of a record: into each of its windows that is open, or
// else to the late output.
func bind[K comparable, L, R, A, O, T any](t *task[K, L, R, A, O], inlet *keyed.Inlet[K, T], late *flow.Outlet[T], add func(*A, T, bool)) {
	in := &input[K, L, R, A, O, T]{task: t, inlet: inlet, add: add, late: flow.OpenLate[K](late, t.subtask)}
	if t.spec.Gap != nil || t.spec.Trigger.Custom != nil {
		in.record = new(T)
	}
	inlet.Bind(t.subtask, func(v T, stamp flow.Stamp) {
		done := false
		defer in.inlet.BlameUnless(&done, v)
		t := in.task
		t.Node.Took++
		if in.record != nil {
			*in.record, t.context.Record = v, in.record
		}
		if at := stamp.At; at < t.from || at >= t.until {
			t.place(at)
		}
		cell := t.store.Cell(in.inlet.Key(v))
		var slot *keyed.Slot[K, content[A]]
		for start := t.first; start <= t.final; start += t.slide {
			changed := false // the window is new, or has grown
			if root := cell.Recent(); root == nil || root.ID != start || t.spec.Shape == windowing.Session {
				next, grown := t.window(cell, slot, start)
				if next == nil {
					continue
				}
				slot, changed = next, grown
			} else {
				slot = root
			}
			p := &slot.Value
			p.records++
			p.unseen++
			in.add(&p.acc, v, p.records == 1)
			// Until the end is reached, the default trigger would only set its timer again.
			if changed || t.spec.Trigger.Rule != windowing.AtEnd || p.last <= t.subtask.Watermark {
				t.onRecord(slot, stamp.At, changed)
			}
		}
		if slot == nil && t.closed(stamp.At) {
			in.late.Dispose(cell.Key, v, stamp.At)
		}
		done = true
	})
}

// window returns the key's window that begins at start, or nil if it has closed,
// and whether it is new or has grown. previous is the record's last, if any.
func (t *task[K, L, R, A, O]) window(cell *keyed.Cell[K, content[A]], previous *keyed.Slot[K, content[A]], start int64) (slot *keyed.Slot[K, content[A]], changed bool) {
	switch {
	case t.spec.Shape == windowing.Session:
		return t.session(cell, start)
	case t.closed(start + t.span):
		return nil, false
	case previous != nil:
		slot, changed = t.store.After(previous, start)
	default:
		slot, changed = t.store.Slot(cell, start)
	}
	if changed {
		t.begin(slot, start+t.span)
	}
	return slot, changed
}

// place finds the windows of a record with this event time, and the event times
// for which they are the same.
func (t *task[K, L, R, A, O]) place(at int64) {
	spec := &t.spec
	if spec.EventTime() {
		t.Node.CheckEventTime(at)
	} else {
		at = t.Now()
	}
	switch spec.Shape {
	case windowing.Fixed:
		t.first, t.final = spec.Starts(at)
		t.slide, t.span = spec.Slide, spec.Size-1
		if spec.EventTime() {
			// They change when the next window starts, or the first one ends.
			t.from, t.until = max(t.final, t.first-spec.Slide+spec.Size), min(t.final+spec.Slide, t.first+spec.Size)
		}
	case windowing.Session:
		t.first, t.final, t.slide = at, at, 1
	default:
		t.first, t.final, t.slide, t.span = 0, 0, 1, millis.End
		t.from, t.until = millis.None, millis.End
	}
}

// closed reports whether a window with this last instant takes no more records.
// For an instant, it is whether a record of that time is late.
func (t *task[K, L, R, A, O]) closed(last int64) bool {
	return last+t.spec.Lateness <= t.subtask.Watermark && t.spec.EventTime()
}

// closing is when a window is forgotten.
func (t *task[K, L, R, A, O]) closing(p *content[A]) (timers.Domain, int64) {
	return t.spec.Domain, p.last + t.spec.Lateness
}
