// Package interval is the interval join, inner or outer.
package interval

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/windowing"
)

// Kind is the set of inputs whose records are emitted even if they find no partner.
type Kind uint8

// The kinds of join.
const (
	Inner Kind = 0b00
	Left  Kind = 0b01
	Full  Kind = 0b11
)

func (k Kind) keeps(input int) bool { return k>>input&1 != 0 }

// Join pairs each record with those of the other input whose time is near its own.
// A slot holds one input's records of one instant.
type Join struct {
	keyed.Operator
	Late [2]*flow.Outlet

	out     *flow.Outlet
	kind    Kind
	pair    func(left, right any)
	records [][]any
	// matched counts each slot's records that have had a partner. They are its first,
	// since a partner of one record is a partner of all that came before it.
	matched []int
	// The partners of an input's record are from lower to upper later than it.
	lower, upper [2]int64
}

// Add makes the operator whose main outlet is out. pair offers its results to that,
// and is given nil for a missing partner.
func Add(out *flow.Outlet, kind Kind, bounds windowing.Interval, left, right *keyed.Stream, pair func(left, right any)) *Join {
	n := out.Node()
	j := &Join{out: out, kind: kind, pair: pair}
	j.Late = [2]*flow.Outlet{n.Outlet(left.Source().Type(), "left late output"), n.Outlet(right.Source().Type(), "right late output")}
	j.lower[0], j.upper[0] = bounds.Inclusive()
	j.lower[1], j.upper[1] = -j.upper[0], -j.lower[0]
	j.Init(n, j, left, right)
	j.Keep(&j.records)
	j.Keep(&j.matched)
	n.Check(bounds.Check())
	n.Add(j)
	return j
}

// base is added to a time to make a slot's ID. It keeps the inputs far apart.
var base = [2]int64{-1 << 62, 1 << 62}

// place returns whose records a slot holds, and their time.
func (j *Join) place(slot keyed.Slot) (input int, at int64) {
	if j.ID(slot) > 0 {
		input = 1
	}
	return input, j.ID(slot) - base[input]
}

// expiry is the watermark at which a record without a partner is given up.
func (j *Join) expiry(input int, at int64) int64 {
	if j.kind.keeps(input) {
		return at + j.upper[input]
	}
	return j.forgotten(input, at)
}

// forgotten is the watermark at which any record is. Flink's inner join keeps one until
// its own time even if all its partners are earlier.
func (j *Join) forgotten(input int, at int64) int64 { return at + max(j.upper[input], 0) }

// OnRecord implements keyed.Logic.
func (j *Join) OnRecord(input int, key keyed.Key, record any, at int64) {
	j.Node.CheckEventTime(at)
	if at < j.Watermark() { // unlike a window, it takes a record at the watermark
		j.Late[input].Late(j.Value(key).Interface(), record, at)
		return
	}
	j.Sight(j.out, input, key, at, 0)
	slot, _ := j.Slot(key, base[input]+at)
	j.hold(slot, record)
	other := base[1-input]
	for near := j.AtOrAfter(key, other+at+j.lower[input]); near != 0 && j.ID(near) <= other+at+j.upper[input]; near = j.AtOrAfter(key, j.ID(near)+1) {
		j.matched[slot], j.matched[near], j.Came.Met = len(j.records[slot]), len(j.records[near]), true
		j.Node.Lend(flow.Stamp{At: max(at, j.ID(near)-other)})
		for _, partner := range j.records[near] {
			j.offer(input, record, partner)
		}
		j.Node.Reclaim()
	}
	if expiry := j.expiry(input, at); expiry < j.Watermark() {
		j.OnTimer(slot, timers.Event, expiry)
	} else {
		j.SetTimer(slot, timers.Event, expiry)
	}
}

// hold adds a record to a slot, in the room of one that the slot last had if that fits.
func (j *Join) hold(slot keyed.Slot, record any) {
	held := j.records[slot]
	if n := len(held); n < cap(held) && reflect.TypeOf(held[:n+1][n]) == reflect.TypeOf(record) {
		j.records[slot] = held[:n+1]
		reflect.ValueOf(j.records[slot][n]).Elem().Set(reflect.ValueOf(record).Elem())
	} else {
		j.records[slot] = append(held, flow.Keep(record))
	}
}

func (j *Join) offer(input int, record, partner any) {
	if input == 0 {
		j.pair(record, partner)
	} else {
		j.pair(partner, record)
	}
}

// OnTimer implements keyed.Logic. A record without a partner carries a time that the
// watermark downstream has not passed.
func (j *Join) OnTimer(slot keyed.Slot, _ timers.Domain, expiry int64) {
	input, at := j.place(slot)
	records, kept := j.records[slot], j.matched[slot]
	if j.kind.keeps(input) {
		j.Node.Lend(flow.Stamp{At: max(at, expiry)})
		for _, record := range records[kept:] {
			j.Resume(input, record)
			j.offer(input, record, nil)
		}
		j.Node.Reclaim()
	}
	// Those that have had a partner may find another for as long as in an inner join.
	if forgotten := j.forgotten(input, at); kept > 0 && forgotten > j.Watermark() {
		j.SetTimer(slot, timers.Event, forgotten)
	} else {
		kept = 0
		j.Remove(slot)
	}
	for _, record := range records[kept:] {
		reflect.ValueOf(record).Elem().SetZero()
	}
	j.records[slot], j.matched[slot] = records[:kept], kept
}
