package process

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
)

// Broadcast is state that every subtask keeps a copy of.
type Broadcast[N comparable, V any] struct {
	// Maps has one for each subtask.
	Maps []map[N]V
}

// NewBroadcast adds an input whose records reach every subtask, where update
// applies them to that subtask's map.
func NewBroadcast[N comparable, V any, K comparable, S, O, R any](o *Operator[K, S, O], from flow.Streamer[R], update func(map[N]V, R) error) *Broadcast[N, V] {
	b, in, n := &Broadcast[N, V]{}, &flow.Inlet[R]{}, o.Node
	in.Init(n, from, func(R) int { return flow.Everyone })
	o.inputs = append(o.inputs, func(t *Task[K, S, O]) {
		subtask := t.Subtask()
		b.Maps = append(b.Maps[:subtask], map[N]V{})
		in.Bind(t.subtask, func(rule R, _ flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, rule)
			if err := update(b.Maps[subtask], rule); err != nil {
				n.Runtime.Fail(err)
			}
			done = true
		})
	})
	clone := func(maps []map[N]V) []map[N]V {
		return keyed.Copy[K](n, maps, nil, func(int) string { return "the broadcast state" })
	}
	o.savers = append(o.savers, func() func() {
		saved := clone(b.Maps)
		return func() {
			for i := range b.Maps {
				b.Maps[i] = clone(saved[i%len(saved):][:1])[0]
			}
		}
	})
	return b
}
