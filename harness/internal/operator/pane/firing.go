package pane

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/testsink"
)

// host is the operator as a windowing.Host.
type host Operator

func (h *host) Watermark() int64                   { return h.Store.Watermark() }
func (h *host) Now() int64                         { return h.Node.Runtime.Now() }
func (h *host) SetTimer(d timers.Domain, at int64) { h.Store.SetTimer(h.slot, d, at) }
func (h *host) Custom() *any                       { return &h.customs[h.slot] }

func (h *host) Pane() (unseen, firings int) {
	return h.contents[h.slot].unseen, h.contents[h.slot].firings
}

func (h *host) EventTime() int64 {
	h.Node.CheckEventTime(h.context.At)
	return h.context.At
}

// DeleteTimer leaves the timer that closes the window.
func (h *host) DeleteTimer(d timers.Domain, at int64) {
	if !(*Operator)(h).closes(h.slot, d, at) {
		h.Store.DeleteTimer(h.slot, d, at)
	}
}

// stand returns what the trigger sees of a window.
func (o *Operator) stand(slot keyed.Slot, at int64) *windowing.Context {
	c := &o.context
	o.slot, c.State, c.At, c.Last = slot, &o.contents[slot].trigger, at, o.contents[slot].last
	c.Start, _ = o.bounds(slot)
	return c
}

// ask tells the trigger of a record. changed says that the window is new, or has grown.
func (o *Operator) ask(slot keyed.Slot, record any, at int64, changed bool) {
	trigger, last := &o.spec.Trigger, o.contents[slot].last
	if trigger.Rule == windowing.Every && trigger.Domain == timers.Event {
		o.Node.CheckEventTime(at)
	}
	c := o.stand(slot, at)
	c.Merged = changed
	action := trigger.OnRecord(c, record)
	if closing := last + o.spec.Lateness; changed && closing != millis.End {
		o.SetTimer(slot, o.spec.Domain, closing)
	}
	if action == 0 {
		return
	}
	timing := testsink.Early
	if o.spec.Shape == windowing.Counted {
		timing = testsink.OnTime
	} else if o.past(slot) {
		timing = testsink.Late
	}
	o.act(slot, action, timing)
	if o.spec.Shape == windowing.Counted && o.contents[slot].records() == 0 && trigger.Rule == windowing.Count {
		o.remove(slot) // the key's next record starts a new window
	}
}

// OnTimer implements keyed.Logic.
func (o *Operator) OnTimer(slot keyed.Slot, d timers.Domain, at int64) {
	if o.plain {
		o.fire(slot, testsink.OnTime, true)
		o.remove(slot)
		return
	}
	c := &o.contents[slot]
	action := o.spec.Trigger.OnTimer(o.stand(slot, millis.None), d, at)
	timing := testsink.Early
	switch own := d == o.spec.Domain; {
	case own && at == c.last:
		timing = testsink.OnTime
	case own && at > c.last, !own && o.past(slot):
		timing = testsink.Late
		if o.spec.Trigger.Rule == windowing.Delay && !c.trigger.Late {
			timing = testsink.OnTime // as in Beam, for a pane that the end has overtaken
		}
	}
	if !o.closes(slot, d, at) {
		o.act(slot, action, timing)
		return
	}
	switch {
	case action&windowing.Fire != 0 && c.records() > 0:
		o.fire(slot, timing, true)
	case action&windowing.EvenEmpty != 0:
		o.fireEmpty(slot, timing)
	case action&windowing.Purge == 0 && c.unseen > 0 && o.missed.Counts(0):
		line := o.name(slot) + ": " + show.Count(c.records(), "record")
		o.missed.Keep(0, func() string { return line })
	}
	o.remove(slot)
}

// past reports whether event time has reached a window's end.
func (o *Operator) past(slot keyed.Slot) bool {
	c := &o.contents[slot]
	return o.spec.EventTime() && c.last <= o.Watermark() || c.trigger.Late
}

func (o *Operator) act(slot keyed.Slot, action windowing.Action, timing testsink.Timing) {
	if action&windowing.Fire != 0 && o.contents[slot].records() > 0 {
		o.fire(slot, timing, action&windowing.Purge != 0)
	} else if action&windowing.EvenEmpty != 0 {
		o.fireEmpty(slot, timing)
	}
	if action&windowing.Purge != 0 {
		o.purge(slot)
	}
}

// fireEmpty fires a window that has been purged, whose accumulator may not be zero yet.
func (o *Operator) fireEmpty(slot keyed.Slot, timing testsink.Timing) {
	if !o.NeedsRecords {
		keyed.Element(o.Accumulators[0], slot).SetZero()
		o.fire(slot, timing, true)
	}
}

// fire emits a window's result. final says that no later firing has the same records.
func (o *Operator) fire(slot keyed.Slot, timing testsink.Timing, final bool) {
	c, f := &o.contents[slot], &o.Firing
	start, end := o.bounds(slot)
	if last := o.origin; last == nil || last.Start != start || last.End != end || last.Timing != int(timing) || last.Firing != c.firings {
		if len(o.origins) == 0 {
			o.origins = make([]collect.Origin, o.room(1))
		}
		o.origin, o.origins = &o.origins[0], o.origins[1:]
		*o.origin = collect.Origin{Start: start, End: end, Timing: int(timing), Firing: c.firings}
		f.Start, f.End = millis.Time(start), millis.Time(end)
	}
	if o.Node.Runtime.Trace != nil {
		o.trace(trace.Fired, slot, timing)
	}
	f.Key, f.Slot, f.Timing, f.Index, f.Held = o.KeyOf(slot), slot, timing, c.firings, c.held
	c.firings++
	c.unseen = 0
	if o.spec.Keep > 0 {
		f.Held, final = o.refold(slot), true
	}
	o.Node.Lend(flow.Stamp{At: c.last, Origin: o.origin})
	if o.Lists && !o.flat && !final {
		o.lendLists(slot)
	} else {
		o.Result()
	}
	o.Node.Reclaim()
}

func (o *Operator) remove(slot keyed.Slot) {
	if o.Node.Runtime.Trace != nil {
		o.trace(trace.Closed, slot, 0)
	}
	if o.purge(slot); o.spec.Trigger.Custom != nil {
		o.customs[slot] = nil
	}
	o.Remove(slot)
}

// bounds are both millis.None for a global window.
func (o *Operator) bounds(slot keyed.Slot) (start, end int64) {
	if last := o.contents[slot].last; last != millis.End {
		return o.ID(slot), last + 1
	}
	return millis.None, millis.None
}
