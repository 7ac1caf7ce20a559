package flow

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/deepcopy"
	"github.com/streamtest/streamtest/internal/show"
)

// watch is a record that a node has emitted and must now leave alone.
type watch struct {
	value any
	was   string
}

// Watches reports whether records of type T are checked for changes in this run.
func Watches[T any](rt *Runtime) bool {
	return rt.Explorer != nil && rt.Explorer.Watching() > 0 && !deepcopy.Flat(reflect.TypeFor[T]())
}

func watched[T any](n *Node, emit Emit[T]) Emit[T] {
	if isSource(n) || !Watches[T](n.Runtime) {
		return emit
	}
	return func(v T, stamp Stamp) {
		n.watches = append(n.watches, watch{v, show.Value(v)})
		emit(v, stamp)
	}
}

// watch runs f, in which only this node's functions run, and fails if that
// changes a record that the node has emitted. Changes between calls are those
// of a later operator, which owns what it was given.
func (n *Node) watch(f func()) {
	if len(n.watches) > 0 {
		n.watches = n.watches[max(0, len(n.watches)-n.Runtime.Explorer.Watching()):]
		for i, w := range n.watches {
			n.watches[i].was = show.Value(w.value)
		}
	}
	f()
	for _, w := range n.watches {
		n.Unchanged(w.value, w.was)
	}
}

// Unchanged fails the step unless v, which left the node, still prints as was.
func (n *Node) Unchanged(v any, was string) {
	if now := show.Value(v); now != was {
		n.Blame("")
		n.Runtime.Mistake("a record was changed after it was emitted, so what the next operator sees depends on timing; emit a copy\n  emitted %.300s\n  is now  %.300s", was, now)
	}
}
