// Package flow is a pipeline's graph: its nodes, the wires between their subtasks, and the
// state that all operators share. Package driver takes the steps that concern all nodes.
//
// It has no type parameters on the way of a record, so users' packages do not compile
// it again. A record is an any that holds a *T. It is valid only during the call that
// passes it, and the callee does not write through it.
package flow

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/site"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/deepcopy"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Config is how a runtime runs its pipeline.
type Config struct {
	Parallelism int
	Batch       bool
	ClockStart  int64
	Trace       *trace.Run // nil unless the run is recorded
	Explorer    Explorer   // nil in a plain run
}

// Runtime is what the nodes of one pipeline share. The lock of its Loop guards all of it.
type Runtime struct {
	Config
	step.Loop
	Clock *timeline.Timeline
	// Copier copies the pipeline's records and state.
	Copier deepcopy.Copier
	// Site is where the user made the harness.
	Site site.Site
	// Scheduler is nil while steps are delivered at once, and Guest without a bubble.
	Scheduler *schedule.Scheduler
	Guest     Guest
	Restart   Restart
	// Finishing says that Finish has begun to end the inputs.
	Finishing bool

	nodes      []*Node
	few        [4]*Node // saves a small test the allocations
	lastChecks []func() error
	tracing    *tracing // nil unless the run is recorded
	lanes      int
	races      bool // some lane does

	now         int64
	rewound     bool
	offset      time.Duration // where the operators' time stands, if it is rewound
	tickets     uint64
	clocked     []Timers
	eventTimers []Timers
}

// Init readies an empty runtime, which must not move afterwards.
func (rt *Runtime) Init(config Config, manual *clock.Manual) {
	rt.Config, rt.now, rt.nodes, rt.Clock = config, config.ClockStart, rt.few[:0], timeline.Of(manual)
	rt.Clock.StartAt(millis.Time(config.ClockStart))
	if config.Trace != nil {
		rt.startTrace()
	}
}

// Open makes fresh subtasks from the sinks up, so that each can call the next directly.
func (rt *Runtime) Open() {
	rt.clocked, rt.eventTimers = nil, nil
	for _, n := range slices.Backward(rt.nodes) {
		n.open()
	}
}

// Unwind follows a failure. It blames the node that was running, and ends all calls.
func (rt *Runtime) Unwind() {
	rt.blameRunning(0)
	for _, n := range rt.nodes {
		n.busy, n.lending = false, notLent
	}
}

// CheckAtEnd has the error of check fail a test that has otherwise passed.
func (rt *Runtime) CheckAtEnd(check func() error) { rt.lastChecks = append(rt.lastChecks, check) }

// Omission reports what a test should have done by its end, and did not.
func (rt *Runtime) Omission() error {
	if !rt.Stepped && len(rt.nodes) > 0 {
		return fmt.Errorf("harness: the pipeline made at %s got no step, so the test checked nothing; send it records, or call Finish", &rt.Site)
	}
	for _, check := range rt.lastChecks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Transcribes reports whether the run is recorded for a transcript, and not just for a picture.
func (rt *Runtime) Transcribes() bool { return rt.Trace != nil && rt.Trace.Transcribed }
