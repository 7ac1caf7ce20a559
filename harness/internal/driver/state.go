package driver

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/why"
)

// Savepoint takes a checkpoint, and then has save copy what it needs from the nodes.
func (d *Driver) Savepoint(save func(nodes []*flow.Node)) error {
	return d.Do("Savepoint", true, func() {
		d.checkpoint()
		save(d.Nodes())
	})
}

// Restore starts the pipeline. Before any input sends, it has load fill the operators
// with state that was saved when a clock was at this time.
func (d *Driver) Restore(at int64, load func(nodes []*flow.Node)) error {
	return d.Do("Restore", false, func() {
		target := d.OffsetOf(at)
		switch {
		case d.Phase != step.Building:
			d.Mistake("the pipeline has already started, which its first step or first read does; call Restore before that")
		case d.Batch:
			d.Mistake("batch mode starts from no savepoint, as in Flink; drop the Batch option to test an upgrade")
		case d.MillisAt(target) < at:
			d.Mistake("the savepoint was taken at %s, more than 292 years from the clock's start; give both harnesses the same ClockStart", why.Time(at))
		}
		d.restoring = func() {
			d.Note(flow.Text("restore a savepoint"))
			if d.Guest == nil { // a bubble's clock cannot jump
				d.MoveTo(target)
			}
			load(d.Nodes())
			d.TraceRestored()
			d.quiesce()
			d.RunTimers(target) // restored timers may be overdue
		}
		d.Admit()
		d.Stepped = true
	})
}

// Checkpoint saves all state and commits the output so far.
func (d *Driver) Checkpoint() error { return d.Do("Checkpoint", true, d.checkpoint) }

func (d *Driver) checkpoint() {
	d.CatchUp()
	d.Recovery.BeforeStep()
	d.Recovery.Checkpoint()
}

// Crash restarts from the last checkpoint with this many subtasks.
func (d *Driver) Crash(parallelism int) error {
	return d.Do("Crash", false, func() {
		if d.Phase != step.Failed || d.Over {
			d.Admit()
			d.CatchUp()
		}
		if d.Restart.Checkpoint == 0 {
			d.Mistake("there is no checkpoint to restart from; call Checkpoint first, before the first Send if the restart is to replay everything")
		}
		d.Recovery.Crash(parallelism)
		d.settle() // the rest of a step that failed
	})
}

// amendment is a change that the test makes to an operator's state.
type amendment struct {
	flow.Text
	node  *flow.Node
	apply func()
}

func (a *amendment) Deliver() {
	Of(a.node.Runtime).Delivering(a.node, a)
	a.apply()
}

func (a *amendment) Replay() { a.apply() }

func (a *amendment) Withdraw() {}

func (a *amendment) Lane() *schedule.Lane { return nil }

// Amend changes a running operator's state between steps, so that a replay
// after a crash changes it too.
func (d *Driver) Amend(n *flow.Node, verb string, describe func() string, apply func()) error {
	return d.Do(verb, true, func() {
		d.CatchUp()
		a := &amendment{node: n, apply: apply}
		if d.Trace != nil {
			a.Text = flow.Text(describe())
		}
		a.Deliver()
	})
}
