// Package recovery takes a pipeline's checkpoints, restarts it from the last, and replays
// the steps since. It does so for the test, and for Explore, which inserts its own.
package recovery

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

// Driver is what a restart needs of whoever takes the pipeline's steps.
type Driver interface {
	// Open opens the operators, and Close closes them.
	Open()
	Close(why flow.Ending)
	// Flush delivers what is on the wires.
	Flush()
	// RunTimers moves the operators' time to an offset on the clock, firing what is due.
	RunTimers(target time.Duration)
	// EndInputs does the first part of Finish.
	EndInputs()
}

// Recovery is one pipeline's last checkpoint, and the steps delivered since.
type Recovery struct {
	rt     *flow.Runtime
	driver Driver
	point  *point // nil if there is nothing to restart from
	// fallible says that Explore has had the chance to fail a sink, and wanted that it has
	// failed one and the pipeline has yet to restart.
	fallible, wanted bool
}

// point is a checkpoint, or the start of a run that Explore may restart.
type point struct {
	at       int64         // the clock's time then
	from     time.Duration // where on the clock the log begins
	restores []func()      // in pipeline order
	log      []entry
}

// New returns the recovery of a pipeline that has no checkpoint yet.
func New(rt *flow.Runtime, driver Driver) Recovery { return Recovery{rt: rt, driver: driver} }

// Checkpoint saves all state and commits the output so far.
func (r *Recovery) Checkpoint() {
	if r.rt.Batch {
		r.rt.Mistake("batch mode has no checkpoints, as in Flink; drop the Batch option to test recovery")
	}
	r.rt.Note(flow.Text("checkpoint"))
	for !r.commit(true) {
		r.RecoverSinks()
	}
	r.RecoverSinks()
}

// CommitLast is Finish's commit. It reports false if the pipeline must first restart.
func (r *Recovery) CommitLast() bool {
	// Only a failure that Try catches, or that Explore makes, is followed by a crash, which needs the save.
	return !r.wanted && r.commit(r.rt.Trying() && r.rt.Restart.Checkpoint > 0 || r.fallible)
}

// commit runs a two-phase commit, around a new recovery point if save is set. It reports
// false if Explore has failed a sink before the second phase.
func (r *Recovery) commit(save bool) bool {
	rt, id := r.rt, r.rt.Restart.Checkpoint+1
	for _, n := range rt.Nodes() {
		if n.Prepare != nil {
			n.Prepare(id)
		}
	}
	if r.wanted {
		return false
	}
	if save {
		p := &point{at: rt.Now(), from: rt.Clock.Now()}
		for _, n := range rt.Nodes() {
			p.restores = append(p.restores, n.Save())
		}
		r.point, rt.Restart.Checkpoint = p, id
		if rt.Scheduler == nil { // from now on steps are kept
			rt.Scheduler = &schedule.Scheduler{}
		}
		rt.Trace.Mark(trace.Saved, -1)
	}
	for _, n := range rt.Nodes() {
		if n.Commit != nil {
			n.Commit(id)
		}
	}
	return true
}

// Crash restarts from the last checkpoint with this many subtasks.
func (r *Recovery) Crash(parallelism int) {
	rt, what := r.rt, "crash"
	if parallelism != rt.Parallelism {
		what = fmt.Sprintf("crash, and restart at parallelism %d", parallelism)
	}
	rt.Note(flow.Text(what))
	r.driver.Close(flow.Crashed)
	rt.Trace.Mark(trace.Restarted, -1)
	rt.Scheduler.DropWires()
	rt.Phase, rt.Parallelism = step.Running, parallelism
	rt.Finishing, rt.Restart.Happened, rt.Restart.Replaying = false, true, true
	defer r.endReplay()
	r.timeReplay()
	r.driver.Open()
	for _, restore := range slices.Backward(r.point.restores) { // from the sinks up, since a node may emit
		restore()
	}
	rt.TraceRestored()
	r.driver.Flush()
	if rt.Now() > r.point.at {
		r.driver.RunTimers(rt.Offset()) // restored timers may be overdue
	}
	r.replay()
}
