package service

import (
	"math"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/show"
)

// heedsWithin is how long code has to heed its context, after which closing its input is
// the only way left to stop it.
const heedsWithin = time.Minute

// runUntil lets the bubble's time, but not the clock, run for at most d until done, and
// reports whether that came true.
func (g *Group) runUntil(d time.Duration, done func() bool) bool {
	for limit := later(g.bubble.Now(), d); !done(); {
		if !g.bubble.Now().Before(limit) {
			return false
		}
		g.check(g.bubble.Run(limit))
		for _, p := range g.launched() {
			p.tally()
		}
	}
	return true
}

// instances is some of a group's.
type instances []*Instance

// those returns the fakes' instances, or the others.
func (g *Group) those(fakes bool) instances {
	return slices.DeleteFunc(slices.Clone(g.launched()), func(p *Instance) bool { return p.service.Fake != fakes })
}

// each gives the bubble a turn that starts with f of every instance.
func (all instances) each(f func(*Instance)) {
	if len(all) == 0 {
		return
	}
	all[0].group.Inside(func() {
		for _, p := range all {
			f(p)
		}
	})
}

func (all instances) some(f func(*Instance) bool) bool { return slices.ContainsFunc(all, f) }

// interrupt stops the input and then cancels the contexts, in two turns so that no select sees both.
func (all instances) interrupt(mute bool) {
	all.each(func(p *Instance) { p.halt(mute) })
	all.each((*Instance).stop)
}

func (all instances) heeded() bool {
	return !all.some(func(p *Instance) bool { return !p.service.Deaf && !p.Dead() && !p.done() })
}

func (all instances) done() bool {
	return !all.some(func(p *Instance) bool { return !p.killed.Load() && !p.done() })
}

// beginStopping ends the search, since nothing could make up for its trouble any more.
func (g *Group) beginStopping() {
	g.stopping = true
	g.locked(func() { g.calm = true })
	if g.holding(anyHold) {
		g.Inside(func() { g.release(anyHold) })
	}
}

// Cancel implements flow.Guest. What a service emits between the cancellation and
// its return goes downstream; what one that ignores it goes on emitting does not.
func (g *Group) Cancel() {
	if !g.usable() {
		return
	}
	g.beginStopping()
	g.cancelled = true
	all := g.those(false)
	all.interrupt(false)
	g.runUntil(min(heedsWithin, g.Grace), all.heeded)
	all.each(func(p *Instance) {
		if !p.done() {
			p.halt(true)
		}
		if p.muted.Load() && p.service.Stage && p == p.service.current {
			p.writers[0].discard()
		}
	})
	// The clock moves through what they have emitted ahead of it.
	for {
		g.ahead = math.MaxInt64
		if g.Settle(); g.ahead == math.MaxInt64 {
			return
		}
		g.rt.MoveTo(g.offset(time.Unix(0, g.ahead)))
	}
}

// Close implements flow.Guest.
func (g *Group) Close(why flow.Ending) {
	switch {
	case !g.usable():
	case why == flow.Crashed:
		// The clock must not move, so code that is asleep ends when it wakes.
		g.those(false).each((*Instance).kill)
		g.publishStory()
	case g.visited:
		g.stopAll()
		g.checkAtEnd()
	default:
		g.End()
	}
}

func (g *Group) stopAll() {
	g.publishStory()
	g.adviseSettling()
	g.beginStopping()
	for _, all := range [...]instances{g.those(false), g.those(true)} {
		if !all.some(func(p *Instance) bool { return !p.ended.Load() }) {
			continue
		}
		all.interrupt(true)
		g.runUntil(min(heedsWithin, g.Grace), all.heeded)
		all.each((*Instance).closeInputs)
		for working := true; working; {
			from := g.bubble.Now()
			working = !g.runUntil(g.Grace, all.done) && all.some(func(p *Instance) bool { return p.lastWork().After(from) })
		}
	}
}

// adviseSettling is for a test that has failed on its own, before Explore could give back
// the time that it took. Only a look at a fake can do that.
func (g *Group) adviseSettling() {
	if g.owed().owing && !g.stopping && !g.finishing && g.rt.Phase != step.Failed && g.rt.T.Failed() {
		g.rt.T.Logf("harness: Explore had yet to give back the time that it took from the code; call h.Settle() before the test looks at a fake of its own")
	}
}

// checkAtEnd leaves a test that has failed alone: these follow from that.
func (g *Group) checkAtEnd() {
	if g.rt.T.Failed() || step.Skipped(g.rt.T) {
		return
	}
	g.raise()
	if phase := g.rt.Phase; phase == step.Failed || phase == step.Cancelled && !g.cancelled {
		return // Try has returned a failure, and no Crash has followed
	}
	for _, s := range g.services {
		s.refuseUntaken()
		for _, o := range s.outputs {
			o.checkAtEnd()
		}
	}
}

// End implements flow.Guest. Goroutines that are only slow to exit get the grace
// before they count as leaked.
func (g *Group) End() {
	if !g.usable() {
		return
	}
	g.ended = true
	defer g.bubble.Stop()
	g.stopAll()
	failed := g.cleanUp()
	excused, checks := g.excused()
	grace := g.Grace
	if !checks {
		grace = min(grace, heedsWithin)
	}
	g.runUntil(grace, func() bool { return false })
	g.launched().each((*Instance).abandon)
	left := g.bubble.Stop()
	if g.checkAtEnd(); g.rt.T.Failed() {
		return
	}
	if failed != nil {
		g.Raise(*failed)
	}
	if left && checks {
		g.refuseLeaks(excused)
	}
}

// excused returns the goroutines of instances whose process would have ended with them.
// checks is false if the run is not searched for leaks. That is slow once there are goroutines
// to excuse, so then Explore leaves it to its plain runs and to a sample of those with a stop.
func (g *Group) excused() (families []virtual.Family, checks bool) {
	sampled := g.explorer == nil
	for _, p := range g.launched() {
		if p.graceful.Load() && (!p.again.Load() || !g.harmed) {
			sampled = sampled || p.again.Load() && g.rt.Watching()
		} else if p.killed.Load() || p.again.Load() || p.panicked.Load() {
			families = append(families, p.family)
		}
	}
	return families, !g.panicked && (len(families)+len(g.Ignored) == 0 || sampled)
}

func (g *Group) refuseLeaks(excused []virtual.Family) {
	leaked := g.bubble.Goroutines().Outside(excused).Where(func(r virtual.Goroutine) bool { return !slices.ContainsFunc(g.Ignored, r.Calls) })
	if len(leaked) > 0 {
		g.rt.Spoil("%s leaked, outlasting the stages by %v of virtual time:%s\n"+
			"end a stage's goroutines when its input closes or its context ends, and a fake's with bubble.Cleanup; bubble.IgnoreLeak excuses a library's",
			show.Count(len(leaked), "goroutine"), g.Grace, leaked)
	}
}
