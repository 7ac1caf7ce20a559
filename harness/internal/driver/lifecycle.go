package driver

import (
	"slices"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
)

func (d *Driver) start() {
	d.Lazy.Store(d.Explorer != nil)
	for _, n := range d.Nodes() {
		if n.Publish != nil {
			d.publishers = append(d.publishers, n.Publish)
		}
		if n.Rest != nil {
			d.resters = append(d.resters, n.Rest)
		}
	}
	d.TraceNodes()
	d.Open()
	if d.restoring != nil {
		d.restoring()
	}
	d.Recovery.KeepFromStart(d.restoring)
	if d.Guest != nil {
		d.Guest.Settle()
	}
	for _, n := range d.Nodes() {
		if n.Source != nil && n.Source.Start() {
			d.Stepped = true
		}
	}
}

// Open implements recovery.Driver.
func (d *Driver) Open() {
	d.opened = true
	d.Runtime.Open()
}

// Close closes every operator, even if one of them fails.
func (d *Driver) Close(why flow.Ending) {
	if !d.opened {
		return
	}
	d.opened = false
	for _, n := range slices.Backward(d.Nodes()) {
		if n.Close != nil {
			defer n.Close(why)
		}
	}
	if d.Guest != nil {
		d.Guest.Close(why)
	}
}

// Settle delivers the held steps.
func (d *Driver) Settle() error {
	return d.Do("Settle", false, func() {
		d.Admit()
		d.CatchUp()
	})
}

// Finish ends every input, commits, and closes the operators.
func (d *Driver) Finish() error {
	return d.Do("Finish", false, func() {
		if d.Phase == step.Finished {
			return
		}
		d.Admit()
		d.Stepped = true
		// Services are to meet the end of their input in the midst of trouble, but the
		// timers that the end drops must first get the time that the test gave them.
		if d.settle(); len(d.Clocked()) > 0 {
			d.CatchUp()
		}
		d.Recovery.BeforeStep()
		d.Note(flow.Text("finish"))
		d.EndInputs()
		for committed := false; !committed; d.Recovery.RecoverSinks() {
			if d.Guest != nil {
				d.Guest.Finish()
			}
			committed = d.Recovery.CommitLast()
		}
		d.Close(flow.Finished)
		d.Phase = step.Finished
	})
}

// EndInputs ends every input, and then tells the operators. An Explorer orders the ends,
// if they can make anything come out.
func (d *Driver) EndInputs() {
	d.Finishing = true
	var hold func(*schedule.Lane, *schedule.Item, schedule.Step)
	if d.Explorer != nil && (d.Ticketed() || d.Batch || d.Guest != nil) {
		hold = func(lane *schedule.Lane, item *schedule.Item, end schedule.Step) {
			d.Scheduler.Hold(lane.Beside(), item, end, false)
		}
	}
	for _, n := range d.Nodes() {
		if n.Source != nil {
			if n.Source.Finish(hold); hold == nil {
				d.Flush()
			}
		}
	}
	d.Flush()
	for _, n := range d.Nodes() {
		if n.Finish != nil {
			n.Finish()
			d.Flush()
		}
	}
}

// Cancel closes the operators without ending the inputs.
func (d *Driver) Cancel() error {
	return d.Do("Cancel", false, func() {
		if d.Phase == step.Building {
			d.Admit()
		}
		d.Stepped = true
		if d.Phase == step.Running {
			d.CatchUp()
		}
		if d.Phase <= step.Failed {
			d.Note(flow.Text("cancel"))
			if d.Guest != nil && d.Phase == step.Running {
				d.Guest.Cancel()
			}
			d.Phase = step.Cancelled
			d.Close(flow.Cancelled)
		}
	})
}

// Unfinished reports whether the pipeline has had a step, or has one of its own
// to take, and could still be finished.
func (d *Driver) Unfinished() bool {
	d.Sync()
	return d.Phase == step.Running && (d.Stepped || d.Guest != nil && d.Guest.SelfDriven())
}

// End is the test's cleanup. It returns what should fail the test.
func (d *Driver) End() (err error) {
	if d.Explorer != nil && !d.T.Failed() && d.Phase == step.Running {
		err = d.Settle()
	}
	closing := d.Do("the end of the test", false, func() {
		d.Over = true
		d.Lazy.Store(false)
		if d.Guest != nil {
			defer d.Guest.End()
		}
		d.Close(flow.Cancelled)
	})
	if err == nil {
		err = closing
	}
	if d.Explorer != nil && d.Trace != nil {
		d.Trace.Replay = d.Explorer.ReplayLine()
	}
	if err == nil {
		if err = d.Omission(); err != nil && (d.Phase == step.Failed || d.T.Failed() || step.Skipped(d.T) || step.Panicking() || !d.Stepped && step.Generated(d.T)) {
			err = nil // the test was cut short
		}
	}
	return err
}
