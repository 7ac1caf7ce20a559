// Package latency checks that each record of one stream shows in another within a time.
package latency

import (
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/show"
)

type arrival struct {
	record any
	at     time.Time
}

// check is two nodes, one on each stream. A single one would have Explore spend its
// budget on the order in which that hears of them.
type check struct {
	node    *flow.Node
	within  time.Duration
	carries func(out, in any) bool
	pending []arrival
	// An output may be heard of before the record that caused it, at the same instant.
	latest []arrival
}

// side is the operator of one of the nodes.
type side struct {
	flow.Stateless
	inlet *flow.Inlet
	take  func(record any)
}

// Open implements flow.Operator.
func (s *side) Open(subtasks []*flow.Subtask) {
	s.inlet.Bind(subtasks[0], func(record any, _ flow.Stamp) { s.take(flow.Keep(record)) })
}

// Add makes n check the records of in against those of out. Mistakes are left in n's Problem.
func Add(n *flow.Node, in, out *flow.Stream, within time.Duration, carries func(out, in any) bool) {
	c := &check{node: n, within: within, carries: carries}
	n.Single, n.Rest, n.Close = true, c.rest, c.close
	n.Check(n.CanRead(out))
	if n.Add(&side{inlet: n.Inlet(in, nil), take: c.arrive}); n.Problem == nil {
		other := n.Runtime.NewNode(n.Kind, 2, n.Name)
		other.Single = true
		other.Add(&side{inlet: other.Inlet(out, nil), take: c.leave})
	}
}

// arrive does not count a replay, which is the same record's second arrival.
func (c *check) arrive(record any) {
	rt := c.node.Runtime
	now := rt.Time()
	if !rt.Restart.Replaying && !slices.ContainsFunc(c.latest, func(out arrival) bool { return out.at.Equal(now) && c.carries(out.record, record) }) {
		c.pending = append(c.pending, arrival{record, now})
	}
}

func (c *check) leave(record any) {
	c.rest()
	now := c.node.Runtime.Time()
	waiting := len(c.pending)
	if c.pending = slices.DeleteFunc(c.pending, func(in arrival) bool { return c.carries(record, in.record) }); len(c.pending) < waiting {
		return
	}
	if len(c.latest) > 0 && !c.latest[0].at.Equal(now) {
		c.latest = nil
	}
	c.latest = append(c.latest, arrival{record, now})
}

// rest fails the step if the oldest record is overdue. Time that Explore has taken does not count.
func (c *check) rest() (emitted bool) {
	rt := c.node.Runtime
	if len(c.pending) > 0 && rt.Time().Sub(c.pending[0].at) > c.within && rt.Time().Sub(driver.Of(rt).Excused(c.pending[0].record)) > c.within {
		c.fail("was not out by " + show.Time(c.pending[0].at.Add(c.within)))
	}
	return false
}

func (c *check) close(why flow.Ending) {
	if why == flow.Finished && len(c.pending) > 0 {
		c.fail("never came out")
	}
}

func (c *check) fail(how string) {
	first, others := c.pending[0], ""
	if len(c.pending) > 1 {
		others = ", with " + show.Count(len(c.pending)-1, "record") + " behind it"
	}
	c.pending = nil
	c.node.Blame("")
	c.node.Runtime.Spoil("each record is to be out within %v, but %s, which arrived at %s, %s%s",
		c.within, show.Brief(flow.Value(first.record)), show.Time(first.at), how, others)
}
