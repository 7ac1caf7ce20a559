package pane

import (
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

// session returns the window for a record at start, after merging all that its
// own overlaps or touches, and whether that window is new or has grown. It is
// nil if it would already be closed.
func (t *task[K, L, R, A, O]) session(cell *keyed.Cell[K, content[A]], start int64) (*keyed.Slot[K, content[A]], bool) {
	end := start + t.gap()
	touches := func(slot *keyed.Slot[K, content[A]]) bool { return slot != nil && slot.Value.last+1 >= start }
	slot := cell.AtOrBefore(end)
	if !touches(slot) {
		if t.closed(end - 1) {
			return nil, false
		}
		slot, _ = t.store.Slot(cell, start)
		t.begin(slot, end-1)
		return slot, true
	}
	if slot.ID <= start && end-1 <= slot.Value.last {
		return slot, false
	}
	last := max(slot.Value.last, end-1)
	for slot.ID > start {
		earlier := cell.AtOrBefore(slot.ID - 1)
		if !touches(earlier) {
			slot.ID = start
			break
		}
		t.absorb(&earlier.Value, &slot.Value)
		t.remove(slot)
		slot = earlier
	}
	slot.Value.last = last
	t.store.DeleteTimers(slot)
	if t.run != nil {
		t.trace(trace.Merged, slot, 0)
	}
	return slot, true
}

func (t *task[K, L, R, A, O]) gap() int64 {
	if t.spec.Gap == nil {
		return t.spec.Size
	}
	gap, err := t.spec.Gap.Call(t.context.Record)
	if err != nil {
		t.Node.Runtime.Mistake("%w", err)
	}
	return gap
}

func (t *task[K, L, R, A, O]) absorb(p, later *content[A]) {
	if p.records == 0 {
		p.acc, later.acc = later.acc, p.acc
	} else if later.records > 0 {
		t.fold.Merge(&p.acc, &later.acc)
	}
	p.records += later.records
	p.unseen += later.unseen
	p.firings = max(p.firings, later.firings)
	t.spec.Trigger.Merge(&p.trigger, later.trigger)
}
