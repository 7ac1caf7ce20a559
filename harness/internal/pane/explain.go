package pane

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/grow"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

func describe[K comparable, A any](slot *keyed.Slot[K, content[A]]) window.Open[K] {
	start, end := bounds(slot)
	return window.Open[K]{Key: slot.Key(), Start: millis.Time(start), End: millis.Time(end), Records: slot.Value.records, Firings: slot.Value.firings}
}

// Windows lists the open windows.
func (o *operator[K, L, R, A, O]) Windows() (open []window.Open[K]) {
	for slot := range o.panes.Slots {
		open = grow.Append(open, describe(slot))
	}
	return open
}

func name[K comparable](w window.Open[K]) string {
	key := show.Brief(w.Key)
	if _, unkeyed := any(w.Key).(struct{}); unkeyed {
		key = "all records"
	}
	if w.Start.IsZero() {
		return key
	}
	return fmt.Sprintf("%s [%s, %s)", key, show.Time(w.Start), show.Time(w.End))
}

func (o *operator[K, L, R, A, O]) line(slot *keyed.Slot[K, content[A]]) string {
	line := name(describe(slot)) + ": "
	if o.fold.Describe != nil {
		line += o.fold.Describe(&slot.Value.acc)
	} else {
		line += show.Count(slot.Value.records, "record")
	}
	if p := &slot.Value; p.firings > 0 {
		line += fmt.Sprintf(", %d since it last fired", p.unseen)
	}
	return line
}

// Explain implements flow.Explainer. It reports each window with records that no
// firing has had, under what the window is waiting for.
func (o *operator[K, L, R, A, O]) Explain(r *flow.Report) {
	o.Router.Explain(r)
	var timed [2]flow.Sample[*keyed.Slot[K, content[A]]]
	var untimed flow.Sample[*keyed.Slot[K, content[A]]]
	for slot := range o.panes.Slots {
		if slot.Value.unseen == 0 {
			continue
		}
		if d, at, ok := o.nextChance(slot); ok {
			timed[d].Add(at, slot)
		} else {
			untimed.Add(0, slot)
		}
	}
	for d, s := range timed {
		if s.Total == 0 {
			continue
		}
		o.unfired(r, s.Total)
		fires := [...]string{timers.Event: ", fires at watermark ", timers.Processing: ", fires when the clock is at "}[d]
		if o.spec.Trigger.Custom != nil {
			fires = ", has its next " + timers.Domain(d).String() + " timer at "
		}
		s.List(r, func(slot *keyed.Slot[K, content[A]]) string {
			_, at, _ := o.nextChance(slot)
			return o.line(slot) + fires + flow.Time(at)
		})
		if timers.Domain(d) == timers.Event {
			r.NeedsWatermark(s.Ranks[0])
		} else {
			r.NeedsClock(s.Ranks[0])
		}
	}
	if untimed.Total > 0 {
		o.explainUntimed(r, &untimed)
	}
	if o.missed.Total > 0 {
		r.Section("closed %s without firing for the last records", show.Count(o.missed.Total, "window"))
		o.missed.List(r, func(w window.Open[K]) string { return name(w) + ": " + show.Count(w.Records, "record") })
		r.Line("a trigger replaces the firing at the window's end, and this one did not fire there")
	}
}

// nextChance is the timer that may next fire a window.
func (o *operator[K, L, R, A, O]) nextChance(slot *keyed.Slot[K, content[A]]) (d timers.Domain, at int64, ok bool) {
	switch trigger := &o.spec.Trigger; trigger.Rule {
	case windowing.Count, windowing.Never:
		return d, 0, false
	case windowing.Every:
		d = trigger.Domain
	case windowing.AtEnd:
		d = o.spec.Domain
	default:
		if _, ok := slot.NextTimer(timers.Processing); ok {
			d = timers.Processing
		}
	}
	at, ok = slot.NextTimer(d)
	return d, at, ok
}

func (o *operator[K, L, R, A, O]) unfired(r *flow.Report, total int) {
	verb := "have"
	if total == 1 {
		verb = "has"
	}
	r.Section("holds %s that %s not fired", show.Count(total, "window"), verb)
}

func (o *operator[K, L, R, A, O]) explainUntimed(r *flow.Report, s *flow.Sample[*keyed.Slot[K, content[A]]]) {
	o.unfired(r, s.Total)
	switch trigger := &o.spec.Trigger; trigger.Rule {
	case windowing.Count:
		s.List(r, func(slot *keyed.Slot[K, content[A]]) string {
			return fmt.Sprintf("%s, not yet full: %d of %d", o.line(slot), slot.Value.trigger.N, trigger.N)
		})
		r.Line("only the count fires it, not a watermark or Finish: send more records for the key")
	case windowing.Never:
		s.List(r, o.line)
		r.Line("a global window never fires unless it is given a Trigger")
	default:
		s.List(r, o.line)
		r.Line("its trigger has no timer set, so only another record can fire it")
	}
}
