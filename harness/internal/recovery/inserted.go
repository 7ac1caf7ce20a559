package recovery

import (
	"slices"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
)

// mayRestart reports whether Explore may roll the pipeline back to its last checkpoint.
func (r *Recovery) mayRestart() bool {
	return !r.rt.Batch && (r.rt.Guest == nil || r.rt.Guest.Restartable())
}

// KeepFromStart has the steps kept from the first, if Explore may restart the pipeline
// before there is a checkpoint. restore, if not nil, loads the state that it started with.
func (r *Recovery) KeepFromStart(restore func()) {
	if e := r.rt.Explorer; e != nil && r.mayRestart() && (r.rt.Guest != nil || e.Varies(schedule.Fault)) {
		if r.point = (&point{at: r.rt.Now()}); restore != nil {
			r.point.restores = []func(){restore}
		}
	}
}

// Restart is a crash of Explore's own. It comes between two deliveries.
func (r *Recovery) Restart() {
	finishing := r.rt.Finishing
	defer r.rt.Trace.Follow(r.rt.Trace.Cause(), nil)
	if !finishing {
		r.LogClock()
	}
	if r.insertCrash(); finishing {
		r.finishAgain()
	}
	r.giveBack()
}

// finishAgain is the last part of a replay during Finish.
func (r *Recovery) finishAgain() {
	r.rt.Restart.Replaying = true
	defer r.endReplay()
	r.rt.Trace.Follow(0, flow.Text("finish, again").String)
	r.driver.EndInputs()
}

func (r *Recovery) insertCrash() {
	r.driver.Flush()
	r.rt.Restart.Inserted, r.wanted = true, false
	r.Crash(r.rt.Parallelism)
}

// giveBack goes from the sources down. Operators open in the opposite order.
func (r *Recovery) giveBack() {
	rt, owed := r.rt, r.rt.Restart.Owed
	rt.Restart.Owed = nil
	for _, give := range slices.Backward(owed) {
		cause := rt.Trace.Cause()
		rt.Trace.Follow(0, flow.Text("Explore gives back what its crash took").String)
		give()
		r.driver.Flush()
		rt.Trace.Follow(cause, nil)
	}
}

// Fails asks Explore whether a call of a sink's is to fail. If so, the sink makes no
// more calls until it is opened again, and the pipeline restarts as soon as it can.
func (r *Recovery) Fails(sink *flow.Node, call string) bool {
	e := r.rt.Explorer
	if e == nil || !e.Varies(schedule.Fault) || !r.mayRestart() || r.rt.Restart.Replaying || r.rt.Over {
		return false
	}
	fails := e.Fail(func() string { return sink.Label() + ": " + call + " fails" })
	r.fallible, r.wanted = true, r.wanted || fails
	return fails
}

// RecoverSinks restarts the pipeline if Explore has failed a sink, and reports whether it had.
func (r *Recovery) RecoverSinks() (restarted bool) {
	for r.wanted && !r.rt.Restart.Replaying {
		r.Restart()
		restarted = true
	}
	return restarted
}

// BeforeStep is BeforeInput for a step on the harness itself, which must find nothing owed.
func (r *Recovery) BeforeStep() {
	r.BeforeInput()
	r.giveBack()
}

// BeforeInput lets the Explorer put a checkpoint or a crash between two steps. A
// checkpoint would not hold what a service has taken and not yet written, so a pipeline
// with one is crashed only by a kill of that.
func (r *Recovery) BeforeInput() {
	r.RecoverSinks()
	e, guest := r.rt.Explorer, r.rt.Guest
	if e == nil || !e.Varies(schedule.Crash) || guest != nil && guest.HasServices() {
		return
	}
	checkpoint, crash := e.Fault()
	if checkpoint {
		r.driver.Flush()
		r.Checkpoint()
	}
	if crash && r.point != nil {
		if guest != nil {
			// Requests start in the guest's turn, and the crash is to find them under way.
			r.driver.Flush()
			guest.Settle()
		}
		r.insertCrash()
	}
}
