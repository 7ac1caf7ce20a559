// Package driver takes the steps that concern a whole pipeline, such as Advance, Finish and
// Crash, and decides when the steps on its inputs are delivered.
package driver

import (
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/recovery"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
)

// Driver runs one pipeline. The lock of its Loop guards all of it.
type Driver struct {
	flow.Runtime
	Recovery recovery.Recovery

	manual     clock.Manual
	hosts      atomic.Bool // Guest is set, for any goroutine to read
	publishers []func()
	resters    []func() bool
	opened     bool          // operators have yet to be closed
	restoring  func()        // loads a savepoint when the pipeline starts
	script     schedule.Lane // of all input steps, when none may be moved
	advanced   time.Duration // by the test
	givenBack  time.Duration // by Explore, which puts the clock ahead of the test's
}

// New returns the driver of an empty pipeline. Its caller was called from the user's line.
func New(t step.TB, config flow.Config) *Driver {
	d := &Driver{}
	d.Loop.Init(t, (*stepped)(d))
	d.Init(config, &d.manual)
	d.Site.Note(2, 2)
	d.Recovery = recovery.New(&d.Runtime, d)
	if e := d.Explorer; e != nil {
		d.Scheduler = &schedule.Scheduler{Chooser: e}
		if e.Varies(schedule.Crash) || e.Varies(schedule.Fault) {
			d.Scheduler.BeforeInput = d.Recovery.BeforeInput
		}
	} else if d.Trace != nil {
		d.Scheduler = &schedule.Scheduler{}
	}
	return d
}

// Of returns the driver that a runtime is part of.
func Of(rt *flow.Runtime) *Driver { return (*Driver)(rt.Pipeline.(*stepped)) }

// stepped is a Driver as a step.Pipeline.
type stepped Driver

func (s *stepped) Start()         { (*Driver)(s).start() }
func (s *stepped) Deliver()       { (*Driver)(s).CatchUp() }
func (s *stepped) Publish()       { (*Driver)(s).publish() }
func (s *stepped) InBubble() bool { return (*Driver)(s).calledByGuest() }

func (s *stepped) Rest() {
	for again := true; again; again = s.Recovery.RecoverSinks() {
		(*Driver)(s).quiesce()
	}
}

func (s *stepped) Unwind() string {
	s.Runtime.Unwind()
	return (*Driver)(s).abandonHeld()
}

func (d *Driver) publish() {
	for _, publish := range d.publishers {
		publish()
	}
}
