// Package service runs goroutine code in a harness's bubble. A Service is one piece of
// such code with its inputs and outputs, and an Instance is one run of it.
//
// The test's goroutine and the bubble take turns. In the bubble's turn an instance
// takes input from a log and leaves output in a list; in the test's, that output goes
// downstream. So only the user's own code runs in the bubble.
//
// In a plain run, each input and output has a lock of its own and the group's is not
// taken for a record. A shared lock would order the user's goroutines, and so hide their
// races from the race detector.
package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Member is an operator other than a service that has goroutines in the bubble.
type Member interface {
	// Pass sends on what they have left, and reports whether there was anything.
	Pass() bool
	// Pending reports whether Finish must let time run for them.
	Pending() bool
}

// Group is a harness's bubble with all that is in it. It is a flow.Guest.
type Group struct {
	// Grace is how long time may run for a service to shut down.
	Grace time.Duration
	// Patience is the watchdog's.
	Patience time.Duration
	// Ignored has parts of the names of functions whose goroutines may leak.
	Ignored []string
	// Advice has text for the report of a deadlock, by a part of the name of a function that waits.
	Advice  map[string]string
	Members []Member

	rt       *driver.Driver
	bubble   *virtual.Bubble // nil until needed
	services []*Service      // fakes first
	watched  bool            // the run is explored or traced, so it has a story
	explorer flow.Explorer

	fed       bool // an input has something that the bubble has not heard of
	visited   bool // the user may have left fakes that outlive the services
	finishing bool
	cancelled bool  // by the test, while it ran
	stopping  bool  // nothing more may fire
	ahead     int64 // while stopping, the time of the first output that the clock has yet to reach
	ended     bool
	panicked  bool // a function given to Do has, which would have ended a program

	// The lock guards what the two sides share. They take turns, but
	// the goroutines in the bubble run at once, and go on running after a hang.
	guard
	instances []*Instance // all that have been launched
	cleanups  []func()
	failures  []failure
	network   Network
	complaint error // of the network
	story     []*event
	effects   chan struct{} // holds a token during one of the user's own effects
	search
}

// Of returns the runtime's group.
func Of(rt *flow.Runtime) *Group {
	d := driver.Of(rt)
	return d.Host(func() flow.Guest {
		g := &Group{rt: d, Grace: time.Hour, Patience: 3 * time.Second, Advice: map[string]string{}}
		g.joinSearch()
		g.drawn = rt.Trace.Drawn() && rt.Explorer == nil
		g.watched = g.explorer != nil || rt.Trace != nil
		return g
	}).(*Group)
}

// Unfit says why the harness can have no bubble, if that is so.
func (g *Group) Unfit() error {
	if timeline.InBubble() {
		return errors.New("this is already inside a synctest bubble, and bubbles do not nest; call it from the test, without synctest.Test, since the harness makes its own")
	}
	return virtual.Reaches(g.rt.Time())
}

func (g *Group) usable() bool { return g.bubble != nil && !g.bubble.Stopped() }

// check ends the step if the bubble has been given up with err.
func (g *Group) check(err error) {
	if err != nil {
		g.giveUp(err)
		g.rt.Spoil("%w%s", err, g.adviceOnLocks())
	}
}

// start precedes each turn.
func (g *Group) start() {
	if g.bubble == nil {
		g.check(g.Unfit())
		var err error
		g.bubble, err = virtual.Start(g.rt.T, g.rt.Time(), g.Patience)
		g.check(err)
		g.bubble.Work = g.Work
		g.steerBubble()
	}
	g.bubble.Patience = g.Patience
}

// Inside gives the bubble a turn that starts with f, which must not block.
func (g *Group) Inside(f func()) {
	g.start()
	g.check(g.bubble.Do(f))
}

// Wake stops the clock at the present instant. It is for the bubble's goroutines.
func (g *Group) Wake() { g.bubble.Wake() }

// guard is the lock of the fields that follow it.
type guard struct{ mu sync.Mutex }

func (g *guard) locked(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

// launched returns the instances so far.
func (g *Group) launched() instances {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.instances
}

// Work counts the records that have been taken, written and acked. Any goroutine may call it.
func (g *Group) Work() (work int64) {
	for _, p := range g.launched() {
		work += p.took() + p.acks.Load()
		for _, w := range p.writers {
			w.locked(func() { work += w.useful })
		}
	}
	return work
}

// turn starts the services that are due to start, one by one, and then lets all of them
// at their new input. Whatever has come since the last turn reaches them back to back.
func (g *Group) turn() {
	for _, s := range g.services {
		if s.due {
			s.launch()
		}
	}
	if g.fed {
		g.fed = false
		g.Inside(g.wakeFeeds)
	}
}

func (g *Group) wakeFeeds() {
	for _, s := range g.services {
		if p := s.current; p != nil {
			for _, f := range p.feeds {
				f.wake()
			}
		}
	}
}

// pass sends on what the bubble has left, and reports whether there was anything.
func (g *Group) pass() (passed bool) {
	g.publishStory()
	for _, s := range g.services {
		passed = s.pass() || passed
	}
	for _, m := range g.Members {
		passed = m.Pass() || passed
	}
	g.raise()
	return passed
}

// Settle implements flow.Guest.
func (g *Group) Settle() {
	for {
		g.turn()
		if g.pass() {
			g.rt.Flush()
		} else if !g.restart() && !g.fed {
			return
		}
	}
}

// Run implements flow.Guest.
func (g *Group) Run(limit time.Duration) {
	if err := virtual.Reaches(g.rt.Clock.Time(limit)); err != nil {
		g.rt.Mistake("%w", err)
	}
	if g.start(); g.releaseLate() {
		return // what that has brought out goes downstream before time moves
	}
	clock := g.rt.Clock
	from, ticket := clock.Now(), clock.Ticket()
	g.check(g.bubble.Run(clock.Time(g.rt.EventStop(limit))))
	g.rt.MoveTo(g.offset(g.bubble.Now()))
	// The harness's clock stood still meanwhile, so such a timer is set too early.
	if clock.Ticket() != ticket+1 && clock.Now() > from {
		g.rt.Spoil("a timer that Clock made outside the bubble was reset inside it, by %s; make the timer in the stage, or with bubble.Do", show.Time(g.rt.Time()))
	}
}

func (g *Group) offset(t time.Time) time.Duration { return t.Sub(g.rt.Clock.Time(0)) }

// runWhile moves the clock, by at most d, while more holds. Operators' timers fire on
// the way, except during Finish.
func (g *Group) runWhile(d time.Duration, more func() bool) {
	for limit := later(g.rt.Time(), d); g.rt.Time().Before(limit) && more(); g.Settle() {
		if g.finishing {
			g.Run(g.offset(limit))
		} else {
			g.rt.Hop(g.offset(limit))
		}
	}
}

func later(t time.Time, d time.Duration) time.Time {
	return t.Add(min(d, virtual.Last.Sub(t)-1))
}

func (g *Group) some(f func(*Service) bool) bool { return slices.ContainsFunc(g.services, f) }

// parking is a context that stops a loop which asks it after a hang. Under Explore it
// is also a place where a goroutine may give way to others.
type parking struct {
	context.Context
	group *Group
}

func (c parking) Done() <-chan struct{} {
	c.group.bubble.ParkIfHung()
	c.group.jostle()
	return c.Context.Done()
}

func (c parking) Err() error {
	c.group.bubble.ParkIfHung()
	c.group.jostle()
	return c.Context.Err()
}
