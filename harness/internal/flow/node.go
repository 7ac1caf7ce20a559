package flow

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/internal/grow"
)

// Operator is the logic of a node. It may also be any of the other interfaces
// in this file, and an Explainer or an Originator.
type Operator interface {
	// Open makes fresh subtasks: it binds each inlet and takes an emitter from
	// each outlet. It runs after Open of every node downstream, when the
	// pipeline starts and again after each crash.
	Open(subtasks []*Subtask)
}

// Source is an operator that the test feeds.
type Source interface {
	// Start runs once, when the pipeline starts, and reports whether it took a step.
	Start() bool
	// Sent counts the records that it has emitted.
	Sent() int
	// Finish ends each open partition or, if hold is not nil, passes it the step
	// that will.
	Finish(hold func(*schedule.Lane, *schedule.Item, schedule.Step))
}

// Saver is an operator with state.
type Saver interface {
	// Save copies the state. restore, which may run many times, loads the copy
	// into subtasks just opened, however many they are.
	Save() (restore func())
}

// Committer is an operator that hears of checkpoints, and of Finish as the last.
type Committer interface {
	Prepare(checkpoint int)
	Commit(checkpoint int)
}

// Closer is an operator that holds something to release.
type Closer interface {
	// Close follows each Open, even one that failed or was not reached.
	Close(why Ending)
}

// Ending is why operators are closed.
type Ending uint8

// The end of the test counts as Cancelled.
const (
	Finished Ending = iota
	Cancelled
	Crashed
)

// Publisher is an operator that shows its output when a step ends.
type Publisher interface{ Publish() }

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
	Runtime *Runtime
	ID      int
	Kind    string
	Name    string
	Role    Role
	// Single nodes have one subtask at any parallelism.
	Single bool
	// Took counts input records, in operators that may emit nothing.
	Took int

	operator Operator
	site     Site
	inputs   [][]edge
	subtasks []*Subtask
	first    [1]*Subtask // saves a plain run an allocation
	dropped  drops
	watches  []watch
	reported map[string]bool
}

// Collect is the kind of the one node that a plain run has nothing to say of.
const Collect = "collect"

// Option is harness.OperatorOption.
type Option struct{ name string }

// Name is harness.Name.
func Name(name string) Option { return Option{name} }

// NewNode returns a node that is not yet in the pipeline. skip is the number of
// library functions between the user's line and this call.
func (rt *Runtime) NewNode(kind string, skip int, opts []Option) *Node {
	n := &Node{Runtime: rt, Kind: kind}
	for _, opt := range opts {
		n.Name = opt.name
	}
	// Finding the line is slow, and a plain run shows it only in place of a name.
	if rt.Trace != nil || n.Name == "" && (kind != Collect || rt.Explorer != nil) {
		runtime.Callers(skip+2, n.site.callers[:1])
	}
	return n
}

// Add puts n in the pipeline. If that is a mistake, or one of problems is not
// nil, it returns the error to Refuse.
func (n *Node) Add(operator Operator, problems ...error) error {
	rt := n.Runtime
	if err := cmp.Or(n.Unstarted("adding it"), n.foreignInput(), cmp.Or(problems...)); err != nil {
		return err
	}
	n.operator, n.ID = operator, len(rt.nodes)
	rt.nodes = grow.Append(rt.nodes, n)
	return nil
}

// Refuse fails the test with a mistake in setting n up. Its callers mark
// themselves helpers first, and only then, since that is slow.
func (n *Node) Refuse(err error) {
	n.Runtime.T.Helper()
	n.Runtime.T.Fatalf("harness: %s: %v", n.Label(), err)
}

func (n *Node) foreignInput() error {
	for _, edges := range n.inputs {
		for _, e := range edges {
			if from := e.from.node; from.Runtime != n.Runtime {
				return fmt.Errorf("its inputs belong to two harnesses: %s is from the one made at %s, not at %s; build the whole pipeline on one",
					from.Label(), &from.Runtime.site, &n.Runtime.site)
			}
		}
	}
	return nil
}

// Unstarted returns an error if it is too late for a piece of set-up.
func (n *Node) Unstarted(doing string) error {
	if rt := n.Runtime; rt.phase != building || rt.over {
		return fmt.Errorf("the pipeline has already started, which its first step or first read does; try %s before that", doing)
	}
	return nil
}

// Label names the node in messages.
func (n *Node) Label() string {
	if n.Name != "" {
		return n.Kind + " " + strconv.Quote(n.Name)
	}
	if n.site == (Site{}) {
		return n.Kind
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

func (n *Node) width() int {
	if n.Single {
		return 1
	}
	return n.Runtime.Parallelism
}
