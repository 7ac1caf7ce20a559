package process

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/internal/show"
)

// Broadcast is state that every subtask keeps a copy of.
type Broadcast[N comparable, V any] struct {
	// Maps has one for each subtask.
	Maps []map[N]V

	node    *flow.Node
	watched bool
}

// Read lends a subtask's map to a function that must not change it, which an
// Explorer checks.
func (b *Broadcast[N, V]) Read(subtask int, f func(map[N]V) error) error {
	state := b.Maps[subtask]
	if !b.watched {
		return f(state)
	}
	was := show.Value(state)
	err := f(state)
	if show.Value(state) != was {
		b.node.Runtime.Mistake("the broadcast map was changed outside onRule, so subtasks would disagree about it; keep such data in the key's state")
	}
	return err
}

// NewBroadcast adds an input whose records reach every subtask, where update
// applies them to that subtask's map.
func NewBroadcast[N comparable, V any, K comparable, S, O, R any](o *Operator[K, S, O], from flow.Streamer[R], update func(map[N]V, R) error) *Broadcast[N, V] {
	b, in, n := &Broadcast[N, V]{node: o.Node, watched: flow.Watches[map[N]V](o.Node.Runtime)}, &flow.Inlet[R]{}, o.Node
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
