package flow

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/site"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
)

// Operator is the logic of a node.
type Operator interface {
	// Open readies fresh subtasks, and binds each inlet for each of them. It runs when
	// the pipeline starts and again after each crash, after that of every node downstream.
	Open(subtasks []*Subtask)
	// Save copies the operator's state for a checkpoint. restore, which may run many
	// times, loads the copy into subtasks just opened, however many they are.
	Save() (restore func())
	// Explain reads into r what the operator holds back, if anything.
	Explain(r *why.Report)
}

// Stateless is embedded by an operator that has nothing to save or explain.
type Stateless struct{}

// Save implements Operator.
func (Stateless) Save() func() { return func() {} }

// Explain implements Operator.
func (Stateless) Explain(*why.Report) {}

// Hooks are the calls that only some operators need. Each may be nil.
type Hooks struct {
	// Source is set by an operator that the test feeds.
	Source Source
	// Origins is set by an operator whose watermarks are its own, not its inputs'.
	Origins func() []why.Origin
	// Describe says what the node is doing with the record that it was given by Begin.
	Describe func(record any) string
	// Live reports whether code with timers of its own is running in the node.
	Live func() bool
	// Rest passes on the records that the operator has gathered, and reports whether it
	// had any. It runs once all that is under way has arrived, before a step ends, the
	// clock moves or a checkpoint is taken.
	Rest func() bool
	// Finish follows the end of the inputs in Runtime.Finish.
	Finish func()
	// Publish shows the operator's output when a step ends.
	Publish func()
	// Prepare precedes each checkpoint and Commit follows it. Finish counts as the last.
	Prepare, Commit func(checkpoint int)
	// Close follows each Open, even one that failed or was not reached.
	Close func(why Ending)
}

// Source is an operator that the test feeds.
type Source interface {
	link.Input
	// Start runs once, when the pipeline starts, and reports whether it took a step.
	Start() bool
	// Sent counts the records that it has emitted.
	Sent() int
	// Finish ends each open partition or, if hold is not nil, passes it the step
	// that will.
	Finish(hold func(*schedule.Lane, *schedule.Item, schedule.Step))
}

// Ending is why operators are closed.
type Ending uint8

// The end of the test counts as Cancelled.
const (
	Finished Ending = iota
	Cancelled
	Crashed
)

// Role is what a node does with the records that it takes.
type Role uint8

// The order of the records that reach a Collector shows in the test, and that
// across all Effects does too, since they may write to the same thing.
const (
	Transform Role = iota
	Collector
	Effect
)

// Node is one operator's place in the pipeline.
type Node struct {
	// Subtask is the index of the subtask that is running.
	Subtask int
	// Took counts input records, in operators that may emit nothing.
	Took int
	call

	Runtime *Runtime
	ID      int
	Kind    string
	Name    string
	Role    Role
	// Single nodes have one subtask at any parallelism.
	Single bool
	// Unites says that the watermarks of two inputs merge as those of a union do.
	Unites bool
	// Stamps says that the node gives records their event times, and Retimes that it gives them the clock's.
	Stamps, Retimes bool
	// Problem is the first mistake in setting the node up, for Refuse to report.
	Problem error
	Dropped Drops
	// Reported has the findings that a failure message has shown.
	Reported map[string]bool
	Hooks

	operator  Operator
	site      site.Site
	inlets    []*Inlet
	outlets   []*Outlet
	subtasks  []*Subtask
	lostTimes *Node // where upstream the records lost their event times, or nil
	closed    bool  // its input ended before Finish
	traced    int64 // a transcript shows only the watermarks above this one, which a checkpoint had reached
	// Room for the usual few, which saves a small test the allocations.
	few struct {
		inlets   [2]*Inlet
		outlets  [3]*Outlet
		subtasks [1]*Subtask
	}
}

// NewNode returns a node that is not yet in the pipeline. skip is the number of
// library functions between the user's line and this call.
func (rt *Runtime) NewNode(kind string, skip int, name string) *Node {
	n := &Node{Runtime: rt, Kind: kind, Name: name}
	n.inlets, n.outlets = n.few.inlets[:0], n.few.outlets[:0]
	// Finding the line is slow, and only a picture shows it beside a name.
	if name == "" || rt.Trace != nil {
		n.site.Note(skip+1, 1)
	}
	return n
}

// Check notes a mistake in setting the node up, if err is not nil.
func (n *Node) Check(err error) { n.Problem = cmp.Or(n.Problem, err) }

// Require notes the mistake of a nil function, if it is missing.
//
//go:noinline
func (n *Node) Require(name string, missing bool) {
	if missing {
		n.Check(fmt.Errorf("%s is nil; pass a function", name))
	}
}

// Add puts n in the pipeline, unless it has a Problem.
func (n *Node) Add(operator Operator) {
	rt := n.Runtime
	if n.Problem = cmp.Or(n.Unstarted("adding it"), n.foreignInput(), n.Problem); n.Problem == nil {
		n.operator, n.ID = operator, len(rt.nodes)
		rt.nodes = append(rt.nodes, n)
	}
}

// SetUp reports whether a method may change the node. If not, that is its Problem.
func (n *Node) SetUp(method string, problem error) bool {
	if err := cmp.Or(n.Unstarted("calling it"), problem); err != nil {
		n.Check(fmt.Errorf("%s: %w", method, err))
	}
	return n.Problem == nil
}

// Test returns what the functions between the user's line and Refuse must call Helper
// on. Marking a helper is slow, so it is the real test only if there is a Problem.
//
//go:noinline
func (n *Node) Test() link.Test {
	if n.Problem != nil {
		return n.Runtime.T
	}
	return link.NoTest{}
}

// Refuse fails the test if the node has a Problem.
func (n *Node) Refuse() {
	if err := n.Problem; err != nil {
		n.Problem = nil
		n.Runtime.T.Helper()
		n.Runtime.T.Fatalf("harness: %s: %v", n.Label(), err)
	}
}

func (n *Node) foreignInput() error {
	for _, in := range n.inlets {
		if from := in.from.outlets[0].node; from.Runtime != n.Runtime {
			return fmt.Errorf("its inputs belong to two harnesses: %s is from the one made at %s, not at %s; build the whole pipeline on one",
				from.Label(), &from.Runtime.Site, &n.Runtime.Site)
		}
	}
	return nil
}

// Unstarted returns an error if it is too late for a piece of set-up.
func (n *Node) Unstarted(doing string) error {
	if rt := n.Runtime; rt.Phase != step.Building || rt.Over {
		return fmt.Errorf("the pipeline has already started, which its first step or first read does; try %s before that", doing)
	}
	return nil
}

// Label names the node in messages.
func (n *Node) Label() string {
	if n.Name != "" {
		return n.Kind + " " + strconv.Quote(n.Name)
	}
	return n.Kind + " (" + n.site.String() + ")"
}

// Watermark is the least of the subtasks' watermarks.
func (n *Node) Watermark() int64 {
	least := none
	for i, s := range n.subtasks {
		if i == 0 || s.Watermark < least {
			least = s.Watermark
		}
	}
	return least
}

// Running returns the subtask that is running.
func (n *Node) Running() *Subtask { return n.subtasks[n.Subtask] }

func (n *Node) width() int {
	if n.Single {
		return 1
	}
	return n.Runtime.Parallelism
}

// Operator is the node's logic.
func (n *Node) Operator() Operator { return n.operator }

// Save is Operator.Save, with what the runtime knows of the node. As in Flink, that is no watermark and no idleness.
// A node that has ended does not run again after a restart, and only tells that to those downstream.
func (n *Node) Save() (restore func()) {
	dropped, traced := n.Dropped, max(n.traced, n.Watermark())
	ended, load := n.Ended(), n.operator.Save()
	return func() {
		n.Dropped, n.traced = dropped, traced
		for _, s := range n.subtasks {
			if ended {
				s.Send(valve.Signal{Kind: valve.Watermark, At: millis.End})
				s.Send(valve.Signal{Kind: valve.End})
			}
		}
		load()
	}
}
