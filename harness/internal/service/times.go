package service

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

// memory is what one search learns of the code under test from run to run.
type memory struct {
	// periods are the times after which the code has been seen to act by itself.
	periods []time.Duration
	// idle holds the places where its goroutines wait for work.
	idle       map[string]bool
	looks      int
	deadlocked bool
	unlocked   bool // a hold has had to end early, because of a mutex
}

const (
	ms = time.Millisecond
	// briefly is the longest that an effect takes, unless it stalls or the code's own timers are slower.
	briefly = 3 * time.Second
	// recent is how many instants are remembered, from which a timer may have been set.
	recent = 4
)

var (
	// usualPeriods are what people set timers to.
	usualPeriods = []time.Duration{10 * ms, 50 * ms, 100 * ms, 200 * ms, 250 * ms, 500 * ms, time.Second, time.Second, 2 * time.Second,
		5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute}
	stalls   = []time.Duration{6 * time.Second, 15 * time.Second, 45 * time.Second, 90 * time.Second}
	oddTimes = []time.Duration{ms, 7 * ms, 30 * ms, 130 * ms, 350 * ms, 700 * ms, 1200 * ms, 1700 * ms, 2900 * ms}
)

// learn notes an event's instant. If the code has acted at an instant at which nothing
// prompted it, one of its timers has fired, and was probably set at an earlier event.
// It needs the group's lock.
func (g *Group) learn(e *event) {
	const most = 12
	if g.explorer == nil || len(g.instants) > 0 && g.instants[len(g.instants)-1].Equal(e.at) {
		return
	}
	if m := g.memory; g.strainedTo.IsZero() && e.kind != trace.Took && e.kind != trace.Stopped && !e.moved {
		for _, before := range g.instants {
			// A gap lets slower timers fire, but puts the instants at odd distances.
			period := e.at.Sub(before)
			if len(m.periods) < most && period < g.Grace/4 && (!g.slowed() || period%time.Second == 0) && !slices.Contains(m.periods, period) {
				m.periods = append(m.periods, period)
			}
		}
	}
	g.instants = append(g.instants[max(len(g.instants)-recent+1, 0):], e.at)
}

// drawTime returns how long to wait: either some odd time, or until the instant at which
// a timer of the code's may fire. It needs the group's lock.
func (g *Group) drawTime(r *rand.Rand, started time.Time, longest time.Duration) time.Duration {
	if r.IntN(2) == 0 {
		return oddTimes[r.IntN(len(oddTimes))]
	}
	periods := g.memory.periods
	if len(periods) == 0 || r.IntN(3) == 0 {
		periods = usualPeriods
		if i := slices.IndexFunc(periods, func(d time.Duration) bool { return d > longest }); i >= 0 {
			periods = periods[:i]
		}
	}
	// The first periods seen are the likeliest, and so are the latest instants.
	period, now, set := periods[min(r.IntN(len(periods)), r.IntN(2*len(periods)))], time.Now(), started
	if n := len(g.instants); n > 0 && r.IntN(4) > 0 {
		set = g.instants[max(r.IntN(n), r.IntN(n))]
	}
	d := period - now.Sub(set)%period
	if r.IntN(6) == 0 {
		d += period/2 + ms // well past it
	}
	return max(d, time.Microsecond)
}

// drawDelay returns how long an effect takes. One that misses a generous deadline has failed
// in all but name, so that happens only with faults switched on.
func (g *Group) drawDelay(r *rand.Rand, started, deadline time.Time) time.Duration {
	d, left, faults := g.drawTime(r, started, briefly), time.Until(deadline), g.explorer.Varies(schedule.Fault)
	if r.IntN(10) == 0 {
		if d = stalls[r.IntN(len(stalls))]; faults && left > 0 && left < g.Grace/4 {
			d = left + ms
		}
	}
	if left > briefly && !faults {
		return min(d, left/4)
	}
	return d
}
