// Package stage is the operator that runs goroutine code in a harness's bubble.
//
// The test's goroutine and the bubble take turns. In the bubble's turn a stage
// takes input from a queue and leaves output in another; in the test's, that
// output goes downstream. So only the stage's own code runs in the bubble.
package stage

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/show"
)

// member is a Stage of any types.
type member interface {
	// current is the life since the last Open.
	current() *life
	// launch starts that life's goroutines. It runs inside the bubble.
	launch()
	// pass sends on what the life has left, and reports whether there was any.
	pass() bool
	// next is the time of the first record that pass has yet to send on.
	next() (at time.Time, ok bool)
	// waiting counts the records that it has not taken, and describes the first.
	waiting() (count int, first string)
	// blame names the stage and its last record in the failure that follows.
	blame()
}

// Group is a harness's bubble with all that is in it. It is a flow.Guest.
type Group struct {
	// Grace is how long time may run for a stage to shut down.
	Grace time.Duration

	rt       *flow.Runtime
	bubble   *virtual.Bubble // nil until needed
	patience time.Duration
	stages   []member
	lives    []*life // launched, including those from before a crash
	cleanups []func()
	visited  bool // the user may have left fakes that outlive the stages
	stopping bool // nothing more may fire
	ended    bool

	// mu guards what the two sides share. They take turns, but the goroutines
	// in the bubble run at once, and go on running after a hang.
	mu sync.Mutex
	// A panic would have ended a program, so what it leaves behind is no leak.
	panicked bool
	orphans  virtual.Goroutines // left by panics before the last crash
}

// Of returns the runtime's group.
func Of(rt *flow.Runtime) *Group {
	return rt.Guest(func() flow.Guest {
		return &Group{rt: rt, Grace: time.Hour, patience: 3 * time.Second}
	}).(*Group)
}

// SetPatience sets the watchdog's.
func (g *Group) SetPatience(d time.Duration) {
	g.patience = d
	if g.usable() {
		g.bubble.SetPatience(d)
	}
}

// Unfit says why the harness can have no bubble, if that is so.
func (g *Group) Unfit() error {
	if flow.InBubble() {
		return errors.New("this is already inside a synctest bubble, and bubbles do not nest; call it from the test, without synctest.Test, since the harness makes its own")
	}
	return outOfRange(g.rt.Time())
}

func outOfRange(t time.Time) error {
	if t.Before(virtual.First) || !t.Before(virtual.Last) {
		return fmt.Errorf("a bubble's time runs from the year 2000 to 2261, so the clock cannot be at %s; keep ClockStart and Advance within those years", t.UTC().Format(time.RFC3339))
	}
	return nil
}

func (g *Group) usable() bool { return g.bubble != nil && !g.bubble.Stopped() }

func (g *Group) check(err error) {
	if err != nil {
		g.rt.Spoil("%w", err)
	}
}

func (g *Group) start() {
	if g.bubble == nil {
		g.check(g.Unfit())
		var err error
		g.bubble, err = virtual.Start(g.rt.Time(), g.patience)
		g.check(err)
	}
}

// inside gives the bubble a turn, which starts with f, under the lock.
func (g *Group) inside(f func()) {
	g.start()
	g.check(g.bubble.Do(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		f()
	}))
}

func (g *Group) locked(f func() bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return f()
}

// launch starts the stages one by one, in the order declared.
func (g *Group) launch() {
	for _, s := range g.stages {
		if l := s.current(); !l.launched && !l.ended {
			l.launched = true
			g.inside(s.launch)
			g.lives = append(g.lives, l)
		}
	}
}

func (g *Group) passAll() (passed bool) {
	for _, s := range g.stages {
		passed = s.pass() || passed
	}
	return passed
}

// Settle implements flow.Guest.
func (g *Group) Settle() {
	g.launch()
	for g.passAll() {
		g.rt.Flush()
	}
}

// Run implements flow.Guest.
func (g *Group) Run(limit time.Duration) {
	if err := outOfRange(g.rt.Clock.Time(limit)); err != nil {
		g.rt.Mistake("%w", err)
	}
	g.start()
	clock := g.rt.Clock
	from, ticket := clock.Now(), clock.Ticket()
	g.check(g.bubble.Run(clock.Time(g.rt.EventStop(limit))))
	g.moveTo(g.bubble.Now())
	// The harness's clock stood still meanwhile, so such a timer is set too early.
	if clock.Ticket() != ticket+1 && clock.Now() > from {
		g.rt.Spoil("a timer that Clock made outside the bubble was reset inside it, by %s; make the timer in the stage, or with bubble.Do", show.Time(g.rt.Time()))
	}
}

func (g *Group) moveTo(t time.Time) { g.rt.MoveTo(t.Sub(g.rt.Clock.Time(0))) }

// spawn runs the user's f on a goroutine of the bubble. done gets, under the
// lock, what raises f's panic or exit as a failure, or nil if f returned.
func (g *Group) spawn(f func(), done func(raise func())) {
	go func() {
		raise := func() {
			g.rt.Spoil("its goroutine exited without returning, as after t.Fatal or t.Skip; return an error instead")
		}
		defer func() {
			r := recover()
			if r != nil {
				raise = g.rt.Recovered(r)
			}
			g.mu.Lock()
			defer g.mu.Unlock()
			g.panicked = g.panicked || r != nil
			done(raise)
			g.bubble.Wake()
		}()
		f()
		raise = nil
	}()
}
