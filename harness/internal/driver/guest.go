package driver

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Host returns the pipeline's one guest, which build makes if there is none.
func (d *Driver) Host(build func() flow.Guest) flow.Guest {
	if d.Guest == nil {
		d.Guest = build()
		d.hosts.Store(true)
		if d.Explorer != nil {
			d.Scheduler.After = d.Guest.Delivered
		}
	}
	return d.Guest
}

func (d *Driver) calledByGuest() bool { return d.hosts.Load() && timeline.InBubble() }

// Excused is the time until which a record's output may be late through Explore's doing, or zero.
func (d *Driver) Excused(record any) time.Time {
	if d.Guest == nil {
		return time.Time{}
	}
	return d.Guest.Excused(record)
}

// Visit runs f as a step on the guest. It does not start the pipeline, and is
// allowed after the pipeline has stopped.
func (d *Driver) Visit(verb string, f func()) error {
	return d.Do(verb, false, func() {
		if d.Over {
			d.Admit()
		}
		if d.Phase == step.Running {
			d.Stepped = true
			d.CatchUp()
		}
		f()
	})
}

// runGuest runs the guest towards target, as far as its next output or the first of the
// runtime's timers. So at any instant the guest's own timers fire first. It reports false
// if the clock is there already.
func (d *Driver) runGuest(target time.Duration) bool {
	stop := target
	if at, _, ok := d.Clock.Peek(); ok {
		stop = min(stop, at)
	}
	if c, due, _ := d.firstClocked(d.MillisAt(stop)); c != nil {
		stop = d.OffsetOf(due)
	}
	if stop <= d.Clock.Now() {
		return false
	}
	d.Guest.Run(stop)
	return true
}

// Hop moves the clock towards target, to the next instant at which anything happens.
func (d *Driver) Hop(target time.Duration) {
	d.runGuest(target)
	d.RunTimers(d.Clock.Now())
}
