package flow

import (
	"fmt"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

func (rt *Runtime) start() {
	rt.phase = running
	rt.lazy.Store(rt.Explorer != nil)
	for _, n := range rt.nodes {
		if p, ok := n.operator.(Publisher); ok {
			rt.publishers = append(rt.publishers, p)
		}
		if rt.Trace != nil {
			rt.Trace.Nodes = append(rt.Trace.Nodes, trace.Node{Kind: n.Kind, Name: n.Name, Site: n.site.String(), Sink: n.Role != Transform})
		}
	}
	rt.open()
	if rt.guest != nil {
		rt.guest.Settle()
	}
	for _, n := range rt.nodes {
		if source, ok := n.operator.(Source); ok && source.Start() {
			rt.stepped = true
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
		if c, ok := n.operator.(Closer); ok {
			defer c.Close(why)
		}
	}
	if rt.guest != nil {
		rt.guest.Close(why)
	}
}

// Settle delivers the held steps.
func (rt *Runtime) Settle() error {
	return rt.do("Settle", false, func() {
		rt.admit()
		rt.settle()
	})
}

// Finish ends every input, commits, and closes the operators.
func (rt *Runtime) Finish() error {
	return rt.do("Finish", false, func() {
		if rt.phase == finished {
			return
		}
		rt.admit()
		rt.stepped = true
		rt.settle()
		rt.maybeCrash()
		rt.note(text("finish"))
		rt.endInputs()
		if rt.guest != nil {
			rt.guest.Finish()
		}
		// Only a failure that Try catches can be followed by a Crash, which needs this.
		rt.commit(rt.trying > 0 && rt.recovery.restores != nil)
		rt.close(Finished)
		rt.phase = finished
	})
}

// endInputs lets an Explorer order the ends, if they can make anything come out.
func (rt *Runtime) endInputs() {
	var hold func(*schedule.Lane, *schedule.Item, schedule.Step)
	if rt.Explorer != nil && (rt.tickets > 0 || rt.Batch || rt.guest != nil) {
		hold = func(lane *schedule.Lane, item *schedule.Item, end schedule.Step) {
			rt.scheduler.Hold(lane.Beside(), item, end, false)
		}
	}
	for _, n := range rt.nodes {
		if source, ok := n.operator.(Source); ok {
			if source.Finish(hold); hold == nil {
				rt.Flush()
			}
		}
	}
	rt.Flush()
}

// Cancel closes the operators without ending the inputs.
func (rt *Runtime) Cancel() error {
	return rt.do("Cancel", false, func() {
		if rt.phase == building {
			rt.admit()
		}
		rt.stepped = true
		if rt.phase == running {
			rt.settle()
		}
		if rt.phase <= failed {
			rt.note(text("cancel"))
			if rt.guest != nil && rt.phase == running {
				rt.guest.Cancel()
			}
			rt.phase = cancelled
			rt.close(Cancelled)
		}
	})
}

// Unfinished reports whether the pipeline has had a step, or has one of its own
// to take, and could still be finished.
func (rt *Runtime) Unfinished() bool {
	rt.Sync()
	return rt.phase == running && rt.stepped
}

// End is the test's cleanup. It returns what the test should log, and what
// should fail it.
func (rt *Runtime) End() (why string, err error) {
	if rt.Explorer != nil && rt.phase == running && !rt.T.Failed() {
		err = rt.Settle()
	}
	closing := rt.do("the end of the test", false, func() {
		rt.checkWatches()
		rt.over = true
		rt.lazy.Store(false)
		if rt.guest != nil {
			defer rt.guest.End()
		}
		rt.close(Cancelled)
	})
	if err == nil {
		err = closing
	}
	why = rt.unreported(err != nil || rt.T.Failed())
	if err == nil && !rt.stepped && rt.phase != failed && len(rt.nodes) > 0 && !rt.T.Failed() && !Skipped(rt.T) {
		err = fmt.Errorf("harness: the pipeline made at %s got no step, so the test checked nothing; send it records, or call Finish", &rt.site)
	}
	return why, err
}

// Skipped reports whether t is a test that was skipped.
func Skipped(t TB) bool {
	s, ok := t.(interface{ Skipped() bool })
	return ok && s.Skipped()
}
