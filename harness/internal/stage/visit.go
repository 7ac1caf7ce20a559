package stage

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/virtual"
)

// Do is the step that calls the user's f inside the bubble.
func (g *Group) Do(f func()) error {
	return g.rt.Visit("bubble.Do", func() {
		g.admit(f)
		if raise := g.visit(f, 0, "Do does not move the clock, so have it start a goroutine for what takes time"); raise != nil {
			raise()
		}
	})
}

// Cleanup has f called inside the bubble, before that ends.
func (g *Group) Cleanup(f func()) error {
	// Do may call it, which is where fakes are made.
	add := func() {
		g.locked(func() bool {
			g.cleanups = append(g.cleanups, f)
			return true
		})
	}
	if flow.InBubble() && g.bubble != nil && f != nil {
		add()
		return nil
	}
	return g.rt.Visit("bubble.Cleanup", func() {
		g.admit(f)
		g.start()
		add()
	})
}

func (g *Group) admit(f func()) {
	if f == nil {
		g.rt.Mistake("f is nil; pass a function")
	}
	if g.ended {
		g.rt.Mistake("the bubble ended when the pipeline stopped, since it held nothing but stages; move this call before Finish or Cancel, which keeps it until the test ends")
	}
	g.visited = true
}

// visit calls f inside the bubble, where time may run for d until it returns.
// It returns what raises f's failure, or nil.
func (g *Group) visit(f func(), d time.Duration, advice string) (raise func()) {
	returned := false
	var failed func()
	g.inside(func() {
		g.spawn(func() { visiting(f) }, func(raise func()) { returned, failed = true, raise })
	})
	if g.runUntil(d, func() bool { return returned }) {
		return failed
	}
	waiting := g.bubble.Goroutines().Where(func(r virtual.Goroutine) bool { return r.Calls("internal/stage.visiting") })
	return func() { g.rt.Spoil("the function has not returned:%s\n%s", waiting, advice) }
}

// visiting marks f's goroutine in stack dumps.
func visiting(f func()) { f() }
