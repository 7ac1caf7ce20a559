package recovery

import (
	"slices"
	"sort"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
)

// entry is what a restart does again: a step of the test or, if that is nil, a move of the
// clock. One with neither only keeps the steps before it from mixing with those after it.
type entry struct {
	step flow.InputStep
	move func()
}

func (e entry) races() bool { return e.step != nil && e.step.Lane() != nil }

func (r *Recovery) log(e entry) {
	if r.point != nil {
		r.point.log = append(r.point.log, e)
	}
}

// Log keeps a step for a replay, if there is a checkpoint.
func (r *Recovery) Log(step flow.InputStep) { r.log(entry{step: step}) }

// LogClock notes that the operators' timers have run until the clock's present time.
func (r *Recovery) LogClock() {
	if at := r.rt.Clock.Now(); r.rt.Explorer != nil && !r.rt.Restart.Replaying {
		r.log(entry{move: func() { r.driver.RunTimers(at) }})
	}
}

// Settled follows the delivery of all held steps, which a replay must not mix with later ones.
func (r *Recovery) Settled() {
	r.RecoverSinks()
	if p := r.point; p != nil && len(p.log) > 0 && p.log[len(p.log)-1].races() {
		r.log(entry{})
	}
	r.giveBack()
}

// timeReplay decides at what time the log is replayed. The test's own crash replays it all
// now, as Flink would. One that the Explorer inserted must take no time from the code, so
// the operators live through the same times again. A bubble's time cannot go back, so its
// services start only after the replay.
func (r *Recovery) timeReplay() {
	if rt, p := r.rt, r.point; rt.Restart.Inserted && (rt.Guest == nil || rt.Guest.HasServices()) {
		rt.Rewind(p.from)
	} else {
		p.from, p.log = rt.Clock.Now(), slices.DeleteFunc(p.log, func(e entry) bool { return e.move != nil })
	}
}

// replay delivers the logged steps. Under an Explorer, each run of those that race does so anew.
func (r *Recovery) replay() {
	var racing []*replayed
	for _, e := range r.point.log {
		if e.races() {
			racing = append(racing, &replayed{InputStep: e.step, rt: r.rt})
			continue
		}
		r.race(racing)
		if racing = nil; e.step != nil {
			(&replayed{InputStep: e.step, rt: r.rt}).Deliver()
		} else if e.move != nil {
			e.move()
		}
	}
	r.race(racing)
}

// race offers steps in the order that the test took them, which may not be that of their delivery.
func (r *Recovery) race(steps []*replayed) {
	type held interface{ Serial() int }
	sort.Slice(steps, func(a, b int) bool { return steps[a].InputStep.(held).Serial() < steps[b].InputStep.(held).Serial() })
	lanes := map[*schedule.Lane]*schedule.Lane{}
	for _, step := range steps {
		lane := step.Lane()
		if lanes[lane] == nil {
			lanes[lane] = lane.Beside()
		}
		r.rt.Scheduler.Hold(lanes[lane], &step.item, step, false)
	}
	r.driver.Flush()
}

// endReplay follows a restart, even one that failed.
func (r *Recovery) endReplay() {
	r.rt.Restart.Replaying, r.rt.Restart.Inserted = false, false
	r.rt.Rejoin()
}

type replayed struct {
	flow.InputStep
	item schedule.Item
	rt   *flow.Runtime
}

func (r *replayed) Deliver() {
	if r.rt.Trace.Drawn() {
		r.rt.TraceSequel(r)
	}
	r.Replay()
}

func (r *replayed) String() string { return r.InputStep.String() + ", again" }
