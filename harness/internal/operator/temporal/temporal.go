// Package temporal joins each record with the row that a table had at the record's event time.
package temporal

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
)

// Join has a slot for each instant at which a key has records that wait for the watermark, or
// a change to its row. The slot's ID is that time. A key that has had a change also has a
// slot before all those, for its upkeep.
type Join struct {
	keyed.Operator
	out      *flow.Outlet
	deletes  func(change any) bool
	pair     func(record, row any)
	instants []instant
	upkeeps  []upkeep
}

type instant struct {
	waiting []any `checkpoint:"inline"`
	changes bool
	row     any `checkpoint:"inline"` // nil if the change is a deletion
}

// upkeep is what decides when a key forgets rows, which late records can tell.
type upkeep struct {
	// Rows whose successors are at or before upTo are to be forgotten, if due is set. That
	// waits for the key's next record, when all that the same watermark released has been joined.
	upTo int64
	due  bool
	// first is the earliest time of a change since due was last set, if changed is.
	first   int64
	changed bool
}

const upkeepID = millis.None

// Add makes the operator whose main outlet is out. pair offers its results to that, and is
// given nil for a missing row.
func Add(out *flow.Outlet, records, changes *keyed.Stream, deletes func(change any) bool, pair func(record, row any)) {
	j := &Join{out: out, deletes: deletes, pair: pair}
	j.Init(out.Node(), j, records, changes)
	j.Keep(&j.instants)
	j.Keep(&j.upkeeps)
	j.Node.Add(j)
}

// OnRecord implements keyed.Logic.
func (j *Join) OnRecord(input int, key keyed.Key, record any, at int64) {
	if j.Node.UseEventTime(); at == millis.None {
		j.Node.NeedsEventTime()
	}
	j.forget(key)
	slot, _ := j.Slot(key, at)
	j.SetTimer(slot, timers.Event, at)
	now := &j.instants[slot]
	if input == 0 {
		now.waiting = append(now.waiting, flow.Keep(record))
		return
	}
	if now.changes, now.row = true, nil; !j.deletes(record) {
		now.row = flow.Keep(record)
		j.Sight(j.out, input, key, at, 0)
	}
	slot, _ = j.Slot(key, upkeepID)
	if u := &j.upkeeps[slot]; !u.changed || at < u.first {
		u.first, u.changed = at, true
	}
}

// OnTimer implements keyed.Logic. By now the key's earlier slots are all changes.
func (j *Join) OnTimer(slot keyed.Slot, _ timers.Domain, at int64) {
	key, now := j.KeyOf(slot), j.instants[slot]
	if u, watermark := j.upkeepOf(key), j.Watermark(); u != nil && (len(now.waiting) > 0 || u.changed && u.first <= watermark) {
		u.upTo, u.due, u.changed = watermark, true, false
	}
	if j.instants[slot].waiting = nil; !now.changes {
		j.Remove(slot)
	}
	row := j.instants[j.AtOrBefore(key, at)].row
	j.Node.Lend(flow.Stamp{At: at})
	for _, record := range now.waiting {
		j.Came.Met = j.Came.Met || row != nil
		j.Sight(j.out, 0, key, at, 0)
		j.Resume(0, record)
		j.pair(record, row)
	}
	j.Node.Reclaim()
}

// upkeepOf returns nil for a key that has had no change.
func (j *Join) upkeepOf(key keyed.Key) *upkeep {
	if slot := j.AtOrBefore(key, upkeepID); slot != 0 {
		return &j.upkeeps[slot]
	}
	return nil
}

// forget removes the rows that are due.
func (j *Join) forget(key keyed.Key) {
	u := j.upkeepOf(key)
	if u == nil || !u.due {
		return
	}
	u.due = false
	kept := j.AtOrBefore(key, u.upTo)
	for j.ID(kept) != upkeepID {
		old := j.AtOrBefore(key, j.ID(kept)-1)
		if j.ID(old) == upkeepID {
			return
		}
		j.instants[old] = instant{}
		j.Remove(old)
	}
}

// Explain implements flow.Operator.
func (j *Join) Explain(r *why.Report) {
	j.Operator.Explain(r)
	j.ExplainTimers(r)
	j.ExplainLookups(r, j.out, func(record, row why.Sighting) string {
		return fmt.Sprintf("the table had no row at a record's time (%s, at %s): its rows are from other times, or were deleted or forgotten by then; the first to arrive is from %s",
			why.Key(record.Key), why.Time(record.Start), why.Time(row.Start))
	})
}

// Adopt implements keyed.Adopter.
func (j *Join) Adopt(u *keyed.Upgrade) {
	record, row := u.Records(0), u.Records(1)
	saved := u.Saved(&u.Old.(*Join).instants).Interface().([]instant)
	for i := range saved {
		for k, waiting := range saved[i].waiting {
			saved[i].waiting[k] = record(waiting)
		}
		saved[i].row = row(saved[i].row)
	}
}
