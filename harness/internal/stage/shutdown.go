package stage

import (
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/show"
)

// heedsWithin is how long a stage has to heed its context, after which closing
// its input is the only way left to stop it.
const heedsWithin = time.Minute

// Finish implements flow.Guest. A stage's input closes when those before it have
// ended, so they are seen out in the order declared.
func (g *Group) Finish() {
	g.Settle()
	began := g.rt.Time()
	for _, s := range g.stages {
		l := s.current()
		g.await(l, began)
		if count, first := s.waiting(); count > 0 || l.paused() && !l.ended {
			g.refuseUnfinished(l, count, first)
		}
		if !l.ended {
			l.overstayed = true
			g.inside(l.cancel)
			g.Settle()
			g.await(l, g.rt.Time())
		}
		if !l.ended {
			l.node.Blame("")
			g.rt.Spoil("it has not %s, though its input has ended and %v of virtual time has passed (bubble.SetGrace allows more)%s",
				l.form.Ends, g.rt.Time().Sub(began), g.whereabouts())
		}
	}
}

// await moves the clock until l has ended, or has done no work for the grace.
func (g *Group) await(l *life, since time.Time) {
	for !l.ended {
		g.locked(func() bool {
			if l.workedAt.After(since) {
				since = l.workedAt
			}
			return true
		})
		limit := later(since, g.Grace)
		if !g.rt.Time().Before(limit) {
			return
		}
		g.Run(limit.Sub(g.rt.Clock.Time(0)))
		g.Settle()
	}
}

func later(t time.Time, d time.Duration) time.Time {
	return t.Add(min(d, virtual.Last.Sub(t)-1))
}

func (g *Group) refuseUnfinished(l *life, count int, first string) {
	l.node.Blame("")
	switch {
	case l.ended:
		g.rt.Spoil("it never took %s, starting with %s, because it had already %s", show.Count(count, "record"), first, l.form.Ends)
	case l.paused():
		g.rt.Spoil("its output is paused, so it cannot end; call Resume before Finish, or end the test with Cancel")
	}
	g.rt.Spoil("it never took %s, starting with %s, in %v of virtual time (bubble.SetGrace allows more)%s",
		show.Count(count, "record"), first, g.Grace, g.whereabouts())
}

func (g *Group) whereabouts() string {
	all := g.bubble.Goroutines().Where(virtual.Goroutine.Users)
	if len(all) == 0 {
		return "; its goroutines have all exited"
	}
	return "; the bubble's goroutines are waiting:" + all.String()
}

// runUntil lets the bubble's time, but not the clock, run for at most d until
// done, which it calls under the lock, and reports whether that came true.
func (g *Group) runUntil(d time.Duration, done func() bool) bool {
	for limit := later(g.bubble.Now(), d); !g.locked(done); {
		if !g.bubble.Now().Before(limit) {
			return false
		}
		g.check(g.bubble.Run(limit))
	}
	return true
}

// each gives the bubble a turn that starts with f of every life.
func (g *Group) each(f func(*life)) {
	g.inside(func() {
		for _, l := range g.lives {
			f(l)
		}
	})
}

// interrupt stops the input and then cancels the contexts, in two turns so that
// no select sees both. Code that takes no context has its input closed, and
// what it then emits is lost, since a cancellation would not have caused it.
func (g *Group) interrupt(mute bool) {
	g.each(func(l *life) { l.halt(mute || !l.form.Cancellable) })
	g.each(func(l *life) {
		l.cancel()
		if !l.form.Cancellable {
			l.closeInput()
		}
	})
}

func (g *Group) some(f func(*life) bool) bool { return slices.ContainsFunc(g.lives, f) }

func (g *Group) heeded() bool {
	return !g.some(func(l *life) bool { return l.form.Cancellable && !l.done() })
}

// Cancel implements flow.Guest. What a stage emits between the cancellation and
// its return goes downstream; what one that ignores it goes on emitting does not.
func (g *Group) Cancel() {
	if !g.usable() {
		return
	}
	g.stopping = true
	g.interrupt(false)
	g.runUntil(min(heedsWithin, g.Grace), g.heeded)
	g.each(func(l *life) {
		if !l.done() {
			l.halt(true)
		}
	})
	g.catchUp()
}

// catchUp moves the clock through what the stages have emitted ahead of it.
func (g *Group) catchUp() {
	for {
		g.Settle()
		var times []time.Time
		for _, s := range g.stages {
			if at, ok := s.next(); ok {
				times = append(times, at)
			}
		}
		if len(times) == 0 {
			return
		}
		g.moveTo(slices.MinFunc(times, time.Time.Compare))
	}
}

// Close implements flow.Guest.
func (g *Group) Close(why flow.Ending) {
	switch {
	case !g.usable():
	case why == flow.Crashed:
		// The clock must not move, so a stage that is asleep ends when it wakes.
		g.each(func(l *life) { l.crashed, l.fault = true, nil })
		g.interrupt(true)
		if g.panicked {
			g.panicked, g.orphans = false, g.bubble.Goroutines()
		}
	case g.visited:
		g.stopLives()
		g.raiseFaults()
	default:
		g.End()
	}
}

func (g *Group) stopLives() {
	g.stopping = true
	if !g.some(func(l *life) bool { return !l.ended }) {
		return
	}
	g.interrupt(true)
	g.runUntil(min(heedsWithin, g.Grace), g.heeded)
	g.each((*life).closeInput)
	for working := true; working; {
		from := g.bubble.Now()
		working = !g.runUntil(g.Grace, func() bool { return !g.some(func(l *life) bool { return !l.done() }) }) &&
			g.locked(func() bool { return g.some(func(l *life) bool { return l.workedAt.After(from) }) })
	}
}

// raiseFaults leaves a test that has failed alone: these follow from that.
func (g *Group) raiseFaults() {
	if g.rt.T.Failed() {
		return
	}
	for _, l := range g.lives {
		l.raiseFault()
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
	g.stopLives()
	var failed func()
	for len(g.cleanups) > 0 {
		f := g.cleanups[len(g.cleanups)-1]
		g.cleanups = g.cleanups[:len(g.cleanups)-1]
		if raise := g.visit(f, g.Grace, "it was given to bubble.Cleanup"); failed == nil {
			failed = raise
		}
	}
	g.runUntil(g.Grace, func() bool { return false })
	g.each((*life).abandon)
	leaked := g.bubble.Stop().Without(g.orphans)
	g.raiseFaults()
	switch {
	case g.rt.T.Failed():
	case failed != nil:
		failed()
	case len(leaked) > 0 && !g.panicked:
		g.rt.Spoil("%s leaked, outlasting the stages by %v of virtual time:%s\n"+
			"end a stage's goroutines when its input closes or its context ends, and a fake's with bubble.Cleanup",
			show.Count(len(leaked), "goroutine"), g.Grace, leaked)
	}
}
