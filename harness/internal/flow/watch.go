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
	if rt.Explorer == nil {
		return false
	}
	watching, _ := rt.Explorer.Watching()
	return watching && !deepcopy.Flat(reflect.TypeFor[T]())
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
	closely := 0
	if n.Runtime.Explorer != nil {
		_, closely = n.Runtime.Explorer.Watching()
	}
	if closely == 0 {
		f()
		return
	}
	n.watches = n.watches[max(0, len(n.watches)-closely):]
	for i, w := range n.watches {
		n.watches[i].was = show.Value(w.value)
	}
	f()
	for _, w := range n.watches {
		n.Unchanged(w.value, w.was)
	}
}

// checkWatches finds out cheaply, when a run ends, whether it needs to be run
// again and watched closely.
func (rt *Runtime) checkWatches() {
	records, changed := 0, false
	for _, n := range rt.nodes {
		records += len(n.watches)
		for _, w := range n.watches {
			changed = changed || show.Value(w.value) != w.was
		}
	}
	if changed {
		rt.Explorer.Changed(records)
	}
}

// Unchanged fails the step unless v, which left the node, still prints as was.
func (n *Node) Unchanged(v any, was string) {
	if now := show.Value(v); now != was {
		n.Blame("")
		n.Runtime.Mistake("a record was changed after it was emitted, so what the next operator sees depends on timing; emit a copy\n  emitted %.300s\n  is now  %.300s", was, now)
	}
}
