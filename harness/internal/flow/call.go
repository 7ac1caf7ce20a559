package flow

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// call is what a node is doing. A record never comes back to a node that it has
// left, so a node has one call at a time.
type call struct {
	record  any
	busy    bool  // with the record
	stamp   Stamp // for what the user's function emits
	lending lending
}

// lending is the state of the emit function that a user's function is given.
type lending uint8

const (
	notLent  lending = iota
	lent             // the user's function is running
	emitting         // it has called emit, which has not returned
)

// Begin notes that a subtask is working on a record, which a failure before End
// will name. That costs less than a deferred call for each record.
func (n *Node) Begin(subtask int, record any) { n.Subtask, n.record, n.busy = subtask, record, true }

// End follows Begin.
func (n *Node) End() { n.busy = false }

// Lend precedes a call of a user's function. Until Reclaim, the node's outlets take
// what that function emits, and give it this stamp.
func (n *Node) Lend(stamp Stamp) {
	n.stamp.At, n.lending = stamp.At, lent
	if n.stamp.Origin != stamp.Origin { // mostly the same, and a pointer is dear to store
		n.stamp.Origin = stamp.Origin
	}
}

// Reclaim follows the call.
func (n *Node) Reclaim() {
	if n.lending != lent {
		n.refuseEmit("emit")
	}
	n.lending = notLent
}

// Lending reports whether a user's function is running, between Lend and Reclaim.
func (n *Node) Lending() bool { return n.lending != notLent }

// Stamp is what Lend was given.
func (n *Node) Stamp() Stamp { return n.stamp }

// Offer sends on a record from a user's function.
func (o *Outlet) Offer(v any) {
	n := o.node
	if n.lending != lent {
		n.refuseEmit("emit")
		return
	}
	n.lending = emitting
	o.Emit(v, n.stamp)
	n.lending = lent
}

// Results adds a node's main outlet, and returns it with its Offer as the emit function
// that a user's function is given.
//
//go:noinline
func Results[T any](n *Node) (*Outlet, func(T)) {
	record := new(T)
	o := n.OutletOf(record)
	return o, func(v T) {
		*record = v
		if n := o.node; n.lending == lent {
			// This is Offer, which would not be inlined in the user's package.
			n.lending = emitting
			o.Gave++
			o.emit(record, n.stamp)
			n.lending = lent
			return
		}
		o.Offer(record)
	}
}

func (n *Node) refuseEmit(what string) {
	if n.lending == emitting {
		n.Runtime.Fail(errors.New("it panicked, and a function upstream recovered that around its emit; recover only around that function's own work"))
	}
	n.UsedLate(what)
}

// UsedLate is the mistake of keeping what a function was given for one call.
func (n *Node) UsedLate(what string) {
	n.Runtime.Misuse("%s: %s was used after the function that was given it had returned; use it within the call, or run goroutine code with package bubble", n.Label(), what)
}

// Blame says what the node was doing when the step failed, unless the failure began
// in a node after it.
func (n *Node) Blame(doing string) {
	n.Runtime.blameRunning(n.ID + 1)
	n.blame(strings.TrimSuffix(n.Label()+", "+doing, ", "))
}

// blameRunning blames the last node from this ID on that is between Begin and End.
// Records go from lower IDs to higher ones, so that is the innermost.
func (rt *Runtime) blameRunning(from int) {
	for _, n := range slices.Backward(rt.nodes[min(from, len(rt.nodes)):]) {
		if n.busy {
			describe := n.Describe
			if describe == nil {
				describe = OnRecord
			}
			n.blame(n.Label() + ", " + describe(n.record))
			return
		}
	}
}

// OnRecord is the default for Hooks.Describe.
func OnRecord(record any) string { return "on record " + show.Brief(Value(record)) }

// NeedsEventTime is the mistake of a record without event time at an operator that orders by it.
func (n *Node) NeedsEventTime() {
	n.Runtime.Mistake("the record has no event time; set the input's EventTime or use SendAt, " +
		"or stamp it with WithEventTime if it comes from a processing-time timer (the zero time.Time counts as none)")
}

// CheckEventTime fails the step unless at is a time that can be placed in a window.
func (n *Node) CheckEventTime(at int64) {
	n.UseEventTime()
	switch at {
	case none:
		n.NeedsEventTime()
	case millis.End:
		n.Runtime.Mistake("the record's time is the end of time, as results of count and global windows and of Reduce in batch mode have; " +
			"give it a time with WithEventTime")
	}
}
