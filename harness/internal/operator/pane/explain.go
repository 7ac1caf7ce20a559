package pane

import (
	"fmt"
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// ListWindows appends the open windows to the []window.Open that list points to.
func (o *Operator) ListWindows(list any) {
	o.Node.Runtime.Test().Helper()
	o.Node.Runtime.Inspect(func() {
		for slot := range o.Slots {
			open := keyed.Extend(list)
			start, end := o.bounds(slot)
			open.Field(0).Set(o.Value(o.KeyOf(slot)))
			for i, v := range [...]any{millis.Time(start), millis.Time(end), o.contents[slot].records(), o.contents[slot].firings} {
				open.Field(1 + i).Set(reflect.ValueOf(v))
			}
		}
	})
}

func (o *Operator) name(slot keyed.Slot) string {
	key := why.Name(o.Value(o.KeyOf(slot)).Interface())
	if start, end := o.bounds(slot); start != millis.None {
		return fmt.Sprintf("%s [%s, %s)", key, why.Time(start), why.Time(end))
	}
	return key
}

func (o *Operator) line(slot keyed.Slot) string {
	c := &o.contents[slot]
	holds := show.Count(c.records(), "record")
	if o.Late[1] != nil && o.spec.Keep == 0 {
		holds = fmt.Sprintf("%d left, %d right", c.held[0], c.held[1])
	}
	if c.firings > 0 {
		holds += fmt.Sprintf(", %d since it last fired", c.unseen)
	}
	return o.name(slot) + ": " + holds
}

// Explain implements flow.Operator. It reports each window with records that no
// firing has had, under what the window is waiting for.
func (o *Operator) Explain(r *why.Report) {
	o.Operator.Explain(r)
	var timed [2]why.Sample
	var untimed why.Sample
	for slot := range o.Slots {
		if o.contents[slot].unseen == 0 {
			continue
		}
		if d, at, ok := o.nextChance(slot); !ok && untimed.Counts(0) {
			untimed.Keep(0, o.untimedLine(slot))
		} else if ok && timed[d].Counts(at) {
			timed[d].Keep(at, o.timedLine(slot, d, at))
		}
	}
	if s := &timed[timers.Event]; unfired(r, s) {
		r.NeedsWatermark(s.First())
	}
	if s := &timed[timers.Processing]; unfired(r, s) {
		r.NeedsClock(s.First())
	}
	if unfired(r, &untimed) {
		switch o.spec.Trigger.Rule {
		case windowing.Count:
			r.Line("only the count fires it, not a watermark or Finish: send more records for the key")
		case windowing.Never:
			if o.spec.Shape == windowing.Global {
				r.Line("a global window never fires unless it is given a Trigger")
			} else {
				r.Line("its trigger is Never")
			}
		default:
			r.Line("its trigger has no timer set, so only another record can fire it")
		}
	}
	if o.missed.Total > 0 {
		r.Section("closed %s without firing for the last records", show.Count(o.missed.Total, "window"))
		o.missed.List(r)
		r.Line("a trigger replaces the firing at the window's end, and this one did not fire there")
	}
	o.ExplainJoin(r, o.Out, distance, miss)
}

// nextChance is the timer that may next fire a window.
func (o *Operator) nextChance(slot keyed.Slot) (d timers.Domain, at int64, ok bool) {
	switch trigger := &o.spec.Trigger; trigger.Rule {
	case windowing.Count, windowing.Never:
		return d, 0, false
	case windowing.Every:
		d = trigger.Domain
	case windowing.AtEnd:
		d = o.spec.Domain
	default:
		if _, ok := o.NextTimer(slot, timers.Processing); ok {
			d = timers.Processing
		}
	}
	at, ok = o.NextTimer(slot, d)
	return d, at, ok
}

func (o *Operator) timedLine(slot keyed.Slot, d timers.Domain, at int64) func() string {
	return func() string {
		fires := [...]string{timers.Event: ", fires at watermark ", timers.Processing: ", fires when the clock is at "}[d]
		if o.spec.Trigger.Custom != nil {
			fires = ", has its next " + d.String() + " timer at "
		}
		line, c := o.line(slot)+fires+why.Time(at), &o.contents[slot]
		if part := o.spec.Trigger.Part(c.trigger.Late); part.Rule == windowing.Count {
			line += " or after " + show.Count(int(part.N)-c.unseen, "more record")
		}
		return line
	}
}

func (o *Operator) untimedLine(slot keyed.Slot) func() string {
	return func() string {
		if trigger := &o.spec.Trigger; trigger.Rule == windowing.Count {
			return fmt.Sprintf("%s, not yet full: %d of %d", o.line(slot), o.contents[slot].trigger.N, trigger.N)
		}
		return o.line(slot)
	}
}

// unfired lists the windows in s, and reports whether there are any.
func unfired(r *why.Report, s *why.Sample) bool {
	switch s.Total {
	case 0:
		return false
	case 1:
		r.Section("holds 1 window that has not fired")
	default:
		r.Section("holds %s that have not fired", show.Count(s.Total, "window"))
	}
	s.List(r)
	return true
}
