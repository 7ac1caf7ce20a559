package flow

import (
	"fmt"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

func (rt *Runtime) start() {
	rt.Lazy.Store(rt.Explorer != nil)
	for _, n := range rt.nodes {
		if n.Publish != nil {
			rt.publishers = append(rt.publishers, n.Publish)
		}
		if n.Rest != nil {
			rt.resters = append(rt.resters, n.Rest)
		}
		if rt.Trace != nil {
			rt.Trace.Nodes = append(rt.Trace.Nodes, trace.Node{Kind: n.Kind, Name: n.Name, Site: n.site.String(), Sink: n.Role != Transform, Origin: n.givesTime()})
		}
	}
	rt.open()
	if rt.restoring != nil {
		rt.restoring()
	}
	rt.keepFromStart()
	if rt.guest != nil {
		rt.guest.Settle()
	}
	for _, n := range rt.nodes {
		if n.Source != nil && n.Source.Start() {
			rt.Stepped = true
		}
	}
}

// open makes subtasks from the sinks up, so that each can call the next directly.
func (rt *Runtime) open() {
	rt.clocked, rt.eventTimers, rt.opened = nil, nil, true
	for _, n := range slices.Backward(rt.nodes) {
		n.open()
	}
}

// close closes every operator, even if one of them fails.
func (rt *Runtime) close(why Ending) {
	if !rt.opened {
		return
	}
	rt.opened = false
	for _, n := range slices.Backward(rt.nodes) {
		if n.Close != nil {
			defer n.Close(why)
		}
	}
	if rt.guest != nil {
		rt.guest.Close(why)
	}
}

// Settle delivers the held steps.
func (rt *Runtime) Settle() error {
	return rt.Do("Settle", false, func() {
		rt.Admit()
		rt.CatchUp()
	})
}

// Finish ends every input, commits, and closes the operators.
func (rt *Runtime) Finish() error {
	return rt.Do("Finish", false, func() {
		if rt.Phase == step.Finished {
			return
		}
		rt.Admit()
		rt.Stepped = true
		// Services are to meet the end of their input in the midst of trouble, but the
		// timers that the end drops must first get the time that the test gave them.
		if rt.settle(); len(rt.clocked) > 0 {
			rt.CatchUp()
		}
		rt.maybeCrash()
		rt.Note(Text("finish"))
		rt.endInputs()
		rt.finishOperators()
		for committed := false; !committed; rt.recoverSinks() {
			if rt.guest != nil {
				rt.guest.Finish()
			}
			// Only a failure that Try catches, or that Explore makes, is followed by a crash, which needs the save.
			committed = !rt.restart.Wanted && rt.commit(rt.Trying() && rt.recovery.ID > 0 || rt.restart.Fallible)
		}
		rt.close(Finished)
		rt.Phase = step.Finished
	})
}

// endInputs lets an Explorer order the ends, if they can make anything come out.
func (rt *Runtime) endInputs() {
	rt.finishing = true
	var hold func(*schedule.Lane, *schedule.Item, schedule.Step)
	if rt.Explorer != nil && (rt.tickets > 0 || rt.Batch || rt.guest != nil) {
		hold = func(lane *schedule.Lane, item *schedule.Item, end schedule.Step) {
			rt.scheduler.Hold(lane.Beside(), item, end, false)
		}
	}
	for _, n := range rt.nodes {
		if n.Source != nil {
			if n.Source.Finish(hold); hold == nil {
				rt.Flush()
			}
		}
	}
	rt.Flush()
}

// Cancel closes the operators without ending the inputs.
func (rt *Runtime) Cancel() error {
	return rt.Do("Cancel", false, func() {
		if rt.Phase == step.Building {
			rt.Admit()
		}
		rt.Stepped = true
		if rt.Phase == step.Running {
			rt.CatchUp()
		}
		if rt.Phase <= step.Failed {
			rt.Note(Text("cancel"))
			if rt.guest != nil && rt.Phase == step.Running {
				rt.guest.Cancel()
			}
			rt.Phase = step.Cancelled
			rt.close(Cancelled)
		}
	})
}

// Unfinished reports whether the pipeline has had a step, or has one of its own
// to take, and could still be finished.
func (rt *Runtime) Unfinished() bool {
	rt.Sync()
	return rt.Phase == step.Running && (rt.Stepped || rt.guest != nil && rt.guest.SelfDriven())
}

// CheckAtEnd has the error of check fail a test that has otherwise passed.
func (rt *Runtime) CheckAtEnd(check func() error) { rt.lastChecks = append(rt.lastChecks, check) }

// End is the test's cleanup. It returns what should fail the test.
func (rt *Runtime) End() (err error) {
	if rt.Explorer != nil && !rt.T.Failed() && rt.Phase == step.Running {
		err = rt.Settle()
	}
	closing := rt.Do("the end of the test", false, func() {
		rt.Over = true
		rt.Lazy.Store(false)
		if rt.guest != nil {
			defer rt.guest.End()
		}
		rt.close(Cancelled)
	})
	if err == nil {
		err = closing
	}
	if rt.Explorer != nil && rt.Trace != nil {
		rt.Trace.Replay = rt.Explorer.ReplayLine()
	}
	if err == nil {
		if err = rt.omission(); err != nil && (rt.Phase == step.Failed || rt.T.Failed() || step.Skipped(rt.T) || step.Panicking() || !rt.Stepped && step.Generated(rt.T)) {
			err = nil // the test was cut short
		}
	}
	return err
}

// omission reports what a test should have done by its end, and did not.
func (rt *Runtime) omission() error {
	if !rt.Stepped && len(rt.nodes) > 0 {
		return fmt.Errorf("harness: the pipeline made at %s got no step, so the test checked nothing; send it records, or call Finish", &rt.site)
	}
	for _, check := range rt.lastChecks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}
