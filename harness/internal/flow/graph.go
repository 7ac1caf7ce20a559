package flow

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/harness/internal/why"
)

// Label names the place that the stream comes from, in messages.
func (s *Stream) Label() string {
	var names []string
	for _, o := range s.outlets {
		switch {
		case o.side != "":
			names = append(names, o.node.Label()+"'s "+o.side)
		case o.node.Name != "":
			names = append(names, strconv.Quote(o.node.Name))
		default:
			names = append(names, o.node.Kind)
		}
	}
	return strings.Join(names, " and ")
}

// downstream returns n and the nodes that its records reach, without going on past
// those for which stops is true.
func (n *Node) downstream(stops func(*Node) bool) []*Node {
	nodes := []*Node{n}
	for i := 0; i < len(nodes); i++ {
		for _, o := range nodes[i].outlets {
			for _, e := range o.edges {
				if to := e.to.node; !slices.Contains(nodes, to) && !stops(to) {
					nodes = append(nodes, to)
				}
			}
		}
	}
	return nodes
}

func never(*Node) bool { return false }

// CanRead says why LateInlet must not be called with a stream, if that is so.
func (n *Node) CanRead(from *Stream) error {
	if from.Runtime() != n.Runtime {
		return fmt.Errorf("the stream is from the harness made at %s, not at %s; build the whole pipeline on one", &from.Runtime().Site, &n.Runtime.Site)
	}
	after := n.downstream(never)
	if slices.ContainsFunc(from.outlets, func(o *Outlet) bool { return slices.Contains(after, o.node) }) {
		return errors.New("the stream comes from the service's own output, so its input could never end; loop records back through a fake, or with Nack")
	}
	return nil
}

// LateInlet is Inlet for a node that is already in the pipeline. It moves the node, with
// all that it feeds, behind the others, so that each still comes after all that feed it.
func (n *Node) LateInlet(from *Stream) *Inlet {
	rt := n.Runtime
	if slices.ContainsFunc(from.outlets, func(o *Outlet) bool { return o.node.ID > n.ID }) {
		after := n.downstream(never)
		moves := func(m *Node) bool { return slices.Contains(after, m) }
		moved := slices.DeleteFunc(slices.Clone(rt.nodes), func(m *Node) bool { return !moves(m) })
		rt.nodes = append(slices.DeleteFunc(rt.nodes, moves), moved...)
		for id, m := range rt.nodes {
			m.ID = id
		}
	}
	return n.Inlet(from, nil)
}

// LoseEventTimes notes that n has taken a record with an event time, and gives the
// clock's time in its place. An operator after it that goes by event time then fails,
// unless the records are stamped again on the way. Times that themselves came from the
// clock, in such a node further up, are no loss.
func (n *Node) LoseEventTimes() {
	before, _ := n.Upstream()
	if slices.ContainsFunc(before, func(m *Node) bool {
		return m != n && m.Retimes && m.lostTimes != m && slices.Contains(m.downstream(stamps), n)
	}) {
		return
	}
	for _, m := range n.downstream(stamps) {
		m.lostTimes = n
	}
}

func stamps(n *Node) bool { return n.Stamps }

// UseEventTime fails the step if the event times of the node's records were lost upstream.
func (n *Node) UseEventTime() {
	if n.lostTimes != nil {
		n.refuseLostTimes()
	}
}

func (n *Node) refuseLostTimes() {
	n.Runtime.Mistake("it goes by event time, but %s before it has replaced the records' event times with the clock's; "+
		"stamp them again with WithWatermarks, or send them without event times", n.lostTimes.Label())
}

// Upstream returns n and all that feeds it, in pipeline order, with the outlets
// that lead to n.
func (n *Node) Upstream() ([]*Node, []*Outlet) {
	nodes, outlets := []*Node{n}, []*Outlet(nil)
	for i := 0; i < len(nodes); i++ {
		for _, o := range nodes[i].feeders() {
			if !slices.Contains(outlets, o) {
				outlets = append(outlets, o)
			}
			if !slices.Contains(nodes, o.node) {
				nodes = append(nodes, o.node)
			}
		}
	}
	sort.Slice(nodes, func(a, b int) bool { return nodes[a].ID < nodes[b].ID })
	return nodes, outlets
}

// Makers returns the nearest nodes upstream whose watermarks are their own.
func (n *Node) Makers() (makers []*Node) {
	for nodes, i := []*Node{n}, 0; i < len(nodes); i++ {
		if i > 0 && nodes[i].Origins != nil {
			makers = append(makers, nodes[i])
			continue
		}
		for _, o := range nodes[i].feeders() {
			if !slices.Contains(nodes, o.node) {
				nodes = append(nodes, o.node)
			}
		}
	}
	return makers
}

// Replayer is an operator that can say whether a crash has it emit again what it has
// emitted since the checkpoint. Any other does so if its input comes again.
type Replayer interface{ Replays() bool }

// Replayed reports whether a crash brings any of the stream's records again.
func (s *Stream) Replayed() bool {
	for outlets, i := slices.Clone(s.outlets), 0; i < len(outlets); i++ {
		n := outlets[i].node
		r, knows := n.operator.(Replayer)
		if n.Source != nil || knows && r.Replays() {
			return true
		}
		for _, o := range n.feeders() {
			if !knows && !slices.Contains(outlets, o) {
				outlets = append(outlets, o)
			}
		}
	}
	return false
}

// InputOrigins returns where the watermarks of the node's inputs begin.
func (n *Node) InputOrigins() (origins []why.Origin) {
	for _, maker := range n.Makers() {
		origins = append(origins, maker.Origins()...)
	}
	return origins
}

func (n *Node) origins() []why.Origin {
	if n.Origins != nil {
		return n.Origins()
	}
	return n.InputOrigins()
}

// Nodes returns the nodes, each after all that feed it.
func (rt *Runtime) Nodes() []*Node { return rt.nodes }

// Outlets returns the node's outputs.
func (n *Node) Outlets() []*Outlet { return n.outlets }

// Side describes an outlet, and is "" for a main one.
func (o *Outlet) Side() string { return o.side }

// Ended reports whether the inputs of all the node's subtasks have ended.
func (n *Node) Ended() bool {
	return !slices.ContainsFunc(n.subtasks, func(s *Subtask) bool { return !s.ended })
}

// Explain asks the node what it holds back and has dropped.
func (n *Node) Explain() *why.Report {
	r := &why.Report{Label: n.Label(), Phase: n.Runtime.Phase, Closed: n.closed, Watermark: n.Watermark(), Now: n.Runtime.now, Origins: n.origins}
	if n.subtasks != nil {
		n.operator.Explain(r)
	}
	n.Dropped.Explain(r)
	return r
}
