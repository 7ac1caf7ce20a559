package harness

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
)

// The compiler inlines a function into the generic code in a user's package only if a
// package that the user imports has inlined it too. These are the ones on a record's way;
// maphash calls the same function as reflect.TypeOf.
var _ = func(n *flow.Node, record any) {
	n.Lend(flow.Stamp{})
	n.Reclaim()
	n.Begin(0, reflect.TypeOf(record))
	n.End()
}
