package pane

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/why"
)

// watchJoin has the firings of an operator with two inputs noted until it gives
// something. From then on they cost nothing more.
func (o *Operator) watchJoin() {
	result := o.Result
	o.Result = func() {
		f := &o.Firing
		o.Came.Met = o.Came.Met || f.Held[0] > 0 && f.Held[1] > 0
		for input, held := range f.Held {
			if start, end := o.bounds(f.Slot); held > 0 {
				o.Sight(o.Out, input, f.Key, start, end)
			}
		}
		if result(); o.Out.Gave > 0 {
			o.Result = result
		}
	}
}

func distance(left, right why.Sighting) int64 {
	return max(left.Start-right.Start, right.Start-left.Start)
}

func miss(left, right why.Sighting) string {
	if left == right {
		return "both sides of a window (" + why.Key(left.Key) + ") had records, but never in the same firing"
	}
	return fmt.Sprintf("no window fired with both sides: the nearest (%s) had the left in [%s, %s) and the right in [%s, %s)",
		why.Key(left.Key), why.Time(left.Start), why.Time(left.End), why.Time(right.Start), why.Time(right.End))
}
