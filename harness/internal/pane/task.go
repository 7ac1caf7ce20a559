package pane

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/grow"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// task is one subtask: the life of its windows from first record to closing.
type task[K comparable, L, R, A, O any] struct {
	*operator[K, L, R, A, O]
	subtask *flow.Subtask
	store   *keyed.Store[K, content[A]]
	out     *flow.Gatherer[O]
	run     *trace.Run

	// A record of a time in [from, until) is in the windows that start at first,
	// first+slide and so on to final, each with its last instant span later.
	from, until, first, final, slide, span int64

	slot    *keyed.Slot[K, content[A]] // the window whose trigger is running
	context windowing.Context

	// The last firing, which the next key's mostly repeats.
	origin     *collect.Origin
	start, end time.Time
	origins    grow.Slab[collect.Origin]
}

func newTask[K comparable, L, R, A, O any](o *operator[K, L, R, A, O], s *flow.Subtask) *task[K, L, R, A, O] {
	t := &task[K, L, R, A, O]{operator: o, subtask: s, store: &o.panes.Stores[s.Index], run: o.Node.Runtime.Trace}
	t.out = flow.NewGatherer(&o.Out, o.Out.Emitter(s))
	t.context.Host, t.context.Domain = t, o.spec.Domain
	t.store.OnTimer, t.store.Finite = t.onTimer, o.spec.Trigger.Custom == nil
	return t
}

// Watermark implements windowing.Host.
func (t *task[K, L, R, A, O]) Watermark() int64 { return t.subtask.Watermark }

// Now implements windowing.Host.
func (t *task[K, L, R, A, O]) Now() int64 { return t.Node.Runtime.Now() }

// SetTimer implements windowing.Host.
func (t *task[K, L, R, A, O]) SetTimer(d timers.Domain, at int64) { t.store.SetTimer(t.slot, d, at) }

// DeleteTimer implements windowing.Host. The timer that closes the window stays.
func (t *task[K, L, R, A, O]) DeleteTimer(d timers.Domain, at int64) {
	if !t.closes(&t.slot.Value, d, at) {
		t.store.DeleteTimer(t.slot, d, at)
	}
}

func (t *task[K, L, R, A, O]) closes(p *content[A], d timers.Domain, at int64) bool {
	domain, closing := t.closing(p)
	return d == domain && at == closing && at != millis.End
}

func (t *task[K, L, R, A, O]) begin(slot *keyed.Slot[K, content[A]], last int64) {
	slot.Value.last = last
	if t.run != nil {
		t.trace(trace.Opened, slot, 0)
	}
}

func (t *task[K, L, R, A, O]) stand(slot *keyed.Slot[K, content[A]], at int64) *windowing.Context {
	c := &t.context
	t.slot, c.State, c.At, c.Last = slot, &slot.Value.trigger, at, slot.Value.last
	c.Start, _ = bounds(slot)
	return c
}

// onRecord asks the trigger. changed says that the window is new, or has grown.
func (t *task[K, L, R, A, O]) onRecord(slot *keyed.Slot[K, content[A]], at int64, changed bool) {
	p, trigger := &slot.Value, &t.spec.Trigger
	if trigger.Rule == windowing.Every && trigger.Domain == timers.Event {
		t.Node.CheckEventTime(at)
	}
	c := t.stand(slot, at)
	c.Merged = changed
	action := trigger.OnRecord(c)
	if d, closing := t.closing(p); changed && closing != millis.End {
		t.store.SetTimer(slot, d, closing)
	}
	if action == 0 {
		return
	}
	timing := window.Early
	if t.spec.Shape == windowing.Counted {
		timing = window.OnTime
	} else if t.spec.EventTime() && p.last <= t.subtask.Watermark {
		timing = window.Late
	}
	t.act(slot, action, timing)
	if t.spec.Shape == windowing.Counted && p.records == 0 && trigger.Rule == windowing.Count {
		t.remove(slot) // the key's next record starts a new window
	}
}

func (t *task[K, L, R, A, O]) onTimer(slot *keyed.Slot[K, content[A]], d timers.Domain, at int64) {
	p := &slot.Value
	action := t.spec.Trigger.OnTimer(t.stand(slot, millis.None), d, at)
	timing := window.Early
	switch own := d == t.spec.Domain; {
	case own && at == p.last:
		timing = window.OnTime
	case own && at > p.last, !own && t.spec.EventTime() && p.last <= t.subtask.Watermark:
		timing = window.Late
	}
	t.act(slot, action, timing)
	if t.closes(p, d, at) {
		if p.unseen > 0 {
			t.missed.Add(0, describe(slot))
		}
		t.remove(slot)
	}
}

func (t *task[K, L, R, A, O]) act(slot *keyed.Slot[K, content[A]], action windowing.Action, timing window.Timing) {
	p := &slot.Value
	if action&windowing.Fire != 0 && p.records > 0 {
		t.fire(slot, timing)
	}
	if action&windowing.Purge != 0 {
		t.fold.clear(&p.acc)
		p.records, p.unseen = 0, 0
	}
}

func (t *task[K, L, R, A, O]) fire(slot *keyed.Slot[K, content[A]], timing window.Timing) {
	p := &slot.Value
	origin := collect.Origin{Timing: int(timing), Firing: p.firings}
	if origin.Start, origin.End = bounds(slot); t.origin == nil || *t.origin != origin {
		t.origin = &t.origins.Take(1)[0]
		*t.origin, t.start, t.end = origin, millis.Time(origin.Start), millis.Time(origin.End)
	}
	if t.run != nil {
		t.trace(trace.Fired, slot, timing)
	}
	p.firings++
	p.unseen = 0
	t.out.Begin(flow.Stamp{At: p.last, Origin: t.origin})
	t.fold.Result(window.Pane[K]{Key: slot.Key(), Start: t.start, End: t.end, Timing: timing, Firing: origin.Firing}, &p.acc, t.out.Emit)
	t.out.End()
}

func (t *task[K, L, R, A, O]) remove(slot *keyed.Slot[K, content[A]]) {
	p := &slot.Value
	t.fold.clear(&p.acc)
	p.records, p.unseen, p.firings, p.trigger = 0, 0, 0, windowing.State{}
	t.store.Remove(slot)
}

// bounds are both millis.None for a global window.
func bounds[K comparable, A any](slot *keyed.Slot[K, content[A]]) (start, end int64) {
	if slot.Value.last == millis.End {
		return millis.None, millis.None
	}
	return slot.ID, slot.Value.last + 1
}

// trace notes what happened to a window, in a run that is recorded.
func (t *task[K, L, R, A, O]) trace(kind trace.Kind, slot *keyed.Slot[K, content[A]], timing window.Timing) {
	start, end := bounds(slot)
	t.run.Add(trace.Event{
		Kind: kind, Node: t.Node.ID, Key: show.Brief(slot.Key()), At: t.subtask.Watermark,
		Start: start, End: end, Timing: int(timing), Clock: !t.spec.EventTime(),
	})
}
