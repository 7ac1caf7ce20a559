package driver

import (
	"context"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness/internal/step"
)

// userClock is the runtime's clock for the code under test. A bubble cannot wait
// for a channel made outside it, nor be sent to from there, so its goroutines
// get the bubble's own timers, which show the same time.
type userClock struct{ driver *Driver }

// UserClock returns Harness.Clock.
func (d *Driver) UserClock() clock.Clock { return userClock{d} }

func (c userClock) pick() clock.Clock {
	if c.driver.calledByGuest() {
		return clock.Real()
	}
	return &c.driver.manual
}

func (c userClock) Now() time.Time                          { return c.pick().Now().UTC() }
func (c userClock) Since(t time.Time) time.Duration         { return c.pick().Since(t) }
func (c userClock) Until(t time.Time) time.Duration         { return c.pick().Until(t) }
func (c userClock) After(d time.Duration) <-chan time.Time  { return c.pick().After(d) }
func (c userClock) Tick(d time.Duration) <-chan time.Time   { return c.pick().Tick(d) }
func (c userClock) NewTimer(d time.Duration) *clock.Timer   { return c.pick().NewTimer(d) }
func (c userClock) NewTicker(d time.Duration) *clock.Ticker { return c.pick().NewTicker(d) }

func (c userClock) Sleep(d time.Duration) {
	if d > 0 && step.Inside() {
		c.driver.Mistake("Sleep(%v) on the harness's clock would never return, since the clock cannot move during a step; set a timer, or run this code with package bubble", d)
	}
	c.pick().Sleep(d)
}

func (c userClock) AfterFunc(d time.Duration, f func()) *clock.Timer {
	return c.pick().AfterFunc(d, f)
}

func (c userClock) WithDeadline(parent context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return c.pick().WithDeadline(parent, t)
}

func (c userClock) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return c.pick().WithTimeout(parent, d)
}
