package driver

import (
	"cmp"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
)

// Hold queues an input step, whose Item is item. Release must follow.
func (d *Driver) Hold(item *schedule.Item, step flow.InputStep) {
	lane := cmp.Or(step.Lane(), &d.script)
	lane.Input = true
	d.Scheduler.Hold(lane, item, step, false)
	if d.Explorer != nil {
		d.Explorer.Scripted(step)
	}
}

// Release delivers what was held, unless the Explorer has an order to choose. A test may
// look at its own fakes at any time, so no step is held without need.
func (d *Driver) Release() {
	if d.Scheduler == nil {
		return
	}
	if d.Scheduler.NextCall(); d.Explorer == nil || !d.Races() && d.Guest == nil && d.resters == nil || d.Explorer.Bare() {
		d.settle()
	}
}

func (d *Driver) settle() {
	if d.Scheduler != nil {
		d.Scheduler.Drain(true)
		d.Recovery.Settled()
	}
	d.rest()
}

// CatchUp precedes a read, and any step that the test expects to find the earlier ones
// done. It delivers the held steps, and gives back the time that Explore has taken.
func (d *Driver) CatchUp() {
	if d.settle(); d.Guest != nil {
		d.quiesce()
		from := d.Clock.Now()
		d.Guest.GiveBack()
		d.givenBack += d.Clock.Now() - from
		d.Recovery.RecoverSinks()
	}
}

// abandonHeld follows a failure under an Explorer. It returns the held step that led to
// it, if any, and withdraws the later ones, which a plain run would not have reached.
func (d *Driver) abandonHeld() string {
	if d.Explorer == nil {
		return ""
	}
	failed, later := d.Scheduler.Abandon()
	if failed == nil {
		return ""
	}
	for _, s := range later {
		s.(flow.InputStep).Withdraw()
	}
	return failed.String()
}

// Flush delivers what is on the wires, for an operator that emits on its own.
func (d *Driver) Flush() {
	if d.Explorer != nil {
		d.Scheduler.Drain(false)
		d.rest()
	}
}

// Delivering is called by each InputStep before it first takes effect.
func (d *Driver) Delivering(n *flow.Node, step flow.InputStep) {
	d.TraceStep(n.ID, step)
	d.Recovery.Log(step)
}
