package flow

import (
	"fmt"
	"slices"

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
		if rt.phase != running || rt.over {
			rt.admit()
		}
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
		if rt.scheduler != nil && rt.scheduler.BeforeInput != nil {
			rt.maybeCrash()
		}
		rt.note(text("finish"))
		for _, n := range rt.nodes {
			if source, ok := n.operator.(Source); ok {
				source.Finish()
				rt.Flush()
			}
		}
		if rt.guest != nil {
			rt.guest.Finish()
		}
		rt.commit(func() {})
		rt.close(Finished)
		rt.phase = finished
	})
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

// End is the test's cleanup. It logs what the test should know and returns
// what should fail it.
func (rt *Runtime) End() error {
	var err error
	if rt.Explorer != nil && rt.phase == running && !rt.T.Failed() {
		err = rt.Settle()
	}
	closing := rt.do("the end of the test", false, func() {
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
	if why := rt.unreported(err != nil || rt.T.Failed()); why != "" {
		rt.T.Helper()
		rt.T.Logf("%s", why)
	}
	if err == nil && !rt.stepped && rt.phase != failed && len(rt.nodes) > 0 && !rt.T.Failed() && !Skipped(rt.T) {
		return fmt.Errorf("harness: the pipeline made at %s got no step, so the test checked nothing; send it records, or call Finish", &rt.site)
	}
	return err
}

// Skipped reports whether t is a test that was skipped.
func Skipped(t TB) bool {
	s, ok := t.(interface{ Skipped() bool })
	return ok && s.Skipped()
}
