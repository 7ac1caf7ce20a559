package process

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
)

// Reduce keeps a running value for each key.
type Reduce[K comparable, T any] struct {
	keyed.Router[K]
	Out flow.Outlet[T]

	in     keyed.Inlet[K, T]
	totals keyed.Group[K, T]
	f      func(a, b T) T
}

// NewReduce returns the operator of n.
func NewReduce[K comparable, T any](n *flow.Node, from keyed.Stream[K, T], f func(a, b T) T) *Reduce[K, T] {
	r := &Reduce[K, T]{Router: keyed.Router[K]{Node: n}, f: f}
	r.in.Init(&r.Router, from)
	r.Out.Init(n, "")
	return r
}

// Open implements flow.Operator.
func (r *Reduce[K, T]) Open(subtasks []*flow.Subtask) {
	r.totals.Open(subtasks)
	for _, s := range subtasks {
		store, emit := &r.totals.Stores[s.Index], r.Out.Emitter(s)
		in, key, f, batch := &r.in, r.in.Key, r.f, r.Node.Runtime.Batch
		store.OnTimer = func(slot *keyed.Slot[K, T], _ timers.Domain, at int64) { emit(slot.Value, flow.Stamp{At: at}) }
		r.Drive(s, store)
		in.Bind(s, func(v T, stamp flow.Stamp) {
			done := false
			defer in.BlameUnless(&done, v)
			slot, first := store.Slot(store.Cell(key(v)), 0)
			total := v
			if !first {
				total = f(slot.Value, v)
			}
			slot.Value = total
			if !batch {
				emit(total, flow.Stamp{At: stamp.At})
			} else if first {
				store.SetTimer(slot, timers.Event, millis.End)
			}
			done = true
		})
	}
}

// Save implements flow.Saver.
func (r *Reduce[K, T]) Save() func() { return r.totals.Save(r.Subtask) }
