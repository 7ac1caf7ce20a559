package keyed

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/why"
)

// Sight notes what has come to a join on one input, unless out has given something. start is
// a record's time or a window's start, and end is only for a window.
func (o *Operator) Sight(out *flow.Outlet, input int, key Key, start, end int64) {
	if out.Gave == 0 && o.Came.Wants(input) {
		o.Came.Note(input, why.Sighting{Key: o.Value(key).Interface(), Start: start, End: end})
	}
}

// ExplainJoin says why out has given nothing, unless a failure does. See why.Join.Explain.
func (o *Operator) ExplainJoin(r *why.Report, out *flow.Outlet, distance func(left, right why.Sighting) int64, miss func(left, right why.Sighting) string) {
	if out.Gave == 0 && out.Consumed() && !o.Node.Runtime.Broken {
		o.Came.Explain(r, o.Node.Took, distance, miss)
	}
}

// ExplainLookups is ExplainJoin for a join with a table, which has nothing to explain until
// a record has looked for its row.
func (o *Operator) ExplainLookups(r *why.Report, out *flow.Outlet, miss func(record, row why.Sighting) string) {
	if o.Came.Sought() {
		o.ExplainJoin(r, out, func(_, _ why.Sighting) int64 { return 0 }, miss)
	}
}
