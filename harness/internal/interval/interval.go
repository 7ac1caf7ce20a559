// Package interval is the interval join.
package interval

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/windowing"
	"github.com/streamtest/streamtest/internal/grow"
)

// Join pairs each record with those of the other input whose time is near its own.
type Join[K comparable, L, R, O any] struct {
	keyed.Router[K]
	Out   flow.Outlet[O]
	Left  Side[K, L]
	Right Side[K, R]
	f     func(l L, r R, emit func(O))
}

// Side is one input, and its records by key and time.
type Side[K comparable, T any] struct {
	Late flow.Outlet[T]

	in      keyed.Inlet[K, T]
	records keyed.Group[K, []T]
	slab    grow.Slab[T]
	// A record's partners are from lower to upper later than it.
	lower, upper int64
}

// New returns the operator of n.
func New[K comparable, L, R, O any](n *flow.Node, bounds windowing.Interval, left keyed.Stream[K, L], right keyed.Stream[K, R], f func(L, R, func(O))) *Join[K, L, R, O] {
	j := &Join[K, L, R, O]{Router: keyed.Router[K]{Node: n}, f: f}
	j.Out.Init(n, "")
	j.Left.in.Init(&j.Router, left)
	j.Left.Late.Init(n, "left late output")
	j.Left.lower, j.Left.upper = bounds.Inclusive()
	j.Right.in.Init(&j.Router, right)
	j.Right.Late.Init(n, "right late output")
	j.Right.lower, j.Right.upper = -j.Left.upper, -j.Left.lower
	return j
}

// Open implements flow.Operator.
func (j *Join[K, L, R, O]) Open(subtasks []*flow.Subtask) {
	j.Left.records.Open(subtasks)
	j.Right.records.Open(subtasks)
	for _, s := range subtasks {
		out := flow.NewGatherer(&j.Out, j.Out.Emitter(s))
		j.Drive(s, &j.Left.records.Stores[s.Index], &j.Right.records.Stores[s.Index])
		bind(s, &j.Left, &j.Right, out, j.f)
		bind(s, &j.Right, &j.Left, out, func(r R, l L, emit func(O)) { j.f(l, r, emit) })
	}
}

func bind[K comparable, T, U, O any](s *flow.Subtask, own *Side[K, T], other *Side[K, U], out *flow.Gatherer[O], pair func(T, U, func(O))) {
	store, partners := &own.records.Stores[s.Index], &other.records.Stores[s.Index]
	late := flow.OpenLate[K](&own.Late, s)
	store.OnTimer = func(slot *keyed.Slot[K, []T], _ timers.Domain, _ int64) {
		slot.Value = grow.Reuse(slot.Value)
		store.Remove(slot)
	}
	own.in.Bind(s, func(v T, stamp flow.Stamp) {
		done := false
		defer own.in.BlameUnless(&done, v)
		s.Node.Took++
		at, key := stamp.At, own.in.Key(v)
		s.Node.CheckEventTime(at)
		if at < s.Watermark { // unlike a window, it takes a record at the watermark
			late.Dispose(key, v, at)
			done = true
			return
		}
		slot, _ := store.Slot(store.Cell(key), at)
		*own.slab.Extend(&slot.Value) = v
		store.SetTimer(slot, timers.Event, at+max(own.upper, 0))
		if cell := partners.Existing(key); cell != nil {
			for near := cell.AtOrAfter(at + own.lower); near != nil && near.ID <= at+own.upper; near = cell.AtOrAfter(near.ID + 1) {
				out.Begin(flow.Stamp{At: max(at, near.ID)})
				for _, partner := range near.Value {
					pair(v, partner, out.Emit)
				}
				out.End()
			}
		}
		done = true
	})
}

// Save implements flow.Saver.
func (j *Join[K, L, R, O]) Save() func() {
	left, right := j.Left.records.Save(j.Subtask), j.Right.records.Save(j.Subtask)
	return func() {
		left()
		right()
	}
}
