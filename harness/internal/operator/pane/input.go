package pane

import (
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/internal/millis"
)

// OnRecord implements keyed.Logic. A record goes into each of its windows that is open,
// or else to the late output.
func (o *Operator) OnRecord(input int, key keyed.Key, record any, at int64) {
	// Most records join the one window that their key's last record did, and cause nothing.
	slot := o.Recent(key)
	if c := &o.contents[slot]; uint64(c.last-at) < o.quiet && c.firings == 0 && slot != 0 {
		o.Adds[input&1](slot, record, c.count(input))
		return
	}
	o.spread(input, key, record, at)
}

func (o *Operator) spread(input int, key keyed.Key, record any, at int64) {
	if at < o.from || at >= o.until {
		o.place(at)
	}
	var slot keyed.Slot
	for start := o.first; start <= o.final; start += o.slide {
		next, changed := o.window(key, slot, start, record)
		if next == 0 {
			continue
		}
		slot = next
		c := &o.contents[slot]
		o.add(slot, input, record, c.count(input), start < o.final)
		if !o.plain {
			o.ask(slot, record, at, changed)
		} else if changed {
			o.SetTimer(slot, o.spec.Domain, c.last)
		}
	}
	if slot == 0 && o.closed(at) {
		o.Late[input].Late(o.Value(key).Interface(), record, at)
	}
}

// window returns the key's window that begins at start, or 0 if it has closed, and
// whether it is new or has grown. previous is the record's last window, if any.
func (o *Operator) window(key keyed.Key, previous keyed.Slot, start int64, record any) (slot keyed.Slot, changed bool) {
	switch {
	case o.spec.Shape == windowing.Session:
		o.span = o.gap(record) - 1
		return o.session(key, start, start+o.span+1)
	case o.closed(start + o.span):
		return 0, false
	case previous != 0:
		slot, changed = o.After(previous, start)
	default:
		slot, changed = o.Slot(key, start)
	}
	if changed {
		o.begin(slot, start+o.span)
	}
	return slot, changed
}

func (o *Operator) begin(slot keyed.Slot, last int64) {
	o.contents[slot] = content{last: last}
	if o.Node.Runtime.Trace != nil {
		o.trace(trace.Opened, slot, 0)
	}
}

// place finds the windows of a record with this event time, and the event times
// for which they are the same.
func (o *Operator) place(at int64) {
	spec := &o.spec
	if spec.EventTime() {
		o.Node.CheckEventTime(at)
	} else {
		at = o.Node.Runtime.Now()
	}
	switch spec.Shape {
	case windowing.Fixed:
		o.first, o.final = spec.Starts(at)
		o.slide, o.span = spec.Slide, spec.Size-1
		if spec.EventTime() {
			// They change when the next window starts, or the first one ends.
			o.from, o.until = max(o.final, o.first-spec.Slide+spec.Size), min(o.final+spec.Slide, o.first+spec.Size)
		}
	case windowing.Session:
		o.first, o.final, o.slide = at, at, 1
	default:
		o.first, o.final, o.slide, o.span = 0, 0, 1, millis.End
		o.from, o.until = millis.None, millis.End
	}
}

// closed reports whether a window with this last instant takes no more records.
// For an instant, it is whether a record of that time is late.
func (o *Operator) closed(last int64) bool {
	return last+o.spec.Lateness <= o.Watermark() && o.spec.EventTime()
}

// closes reports whether a timer is the one at which a window is forgotten.
func (o *Operator) closes(slot keyed.Slot, d timers.Domain, at int64) bool {
	return d == o.spec.Domain && at == o.contents[slot].last+o.spec.Lateness && at != millis.End
}
