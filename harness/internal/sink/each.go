package sink

import "github.com/streamtest/streamtest/harness/internal/flow"

// Each calls a function for every record.
type Each[T any] struct {
	node  *flow.Node
	in    flow.Inlet[T]
	build func(s *flow.Subtask) func(T)
}

// NewEach returns the operator of n. build makes each subtask's function.
func NewEach[T any](n *flow.Node, from flow.Streamer[T], build func(s *flow.Subtask) func(T)) *Each[T] {
	n.Role = flow.Effect
	e := &Each[T]{node: n, build: build}
	e.in.Init(n, from, nil)
	return e
}

// Open implements flow.Operator.
func (e *Each[T]) Open(subtasks []*flow.Subtask) {
	for _, s := range subtasks {
		n, f := e.node, e.build(s)
		e.in.Bind(s, traced(n, func(v T, _ flow.Stamp) {
			done := false
			defer flow.BlameUnless(&done, n, v)
			f(v)
			done = true
		}))
	}
}
