package clock

import (
	"context"
	"time"
)

// Real returns the clock of package time. Inside a testing/synctest bubble
// that is the bubble's virtual time.
func Real() Clock { return system{} }

type system struct{}

func (system) Now() time.Time                         { return time.Now() }
func (system) Since(t time.Time) time.Duration        { return time.Since(t) }
func (system) Until(t time.Time) time.Duration        { return time.Until(t) }
func (system) Sleep(d time.Duration)                  { time.Sleep(d) }
func (system) After(d time.Duration) <-chan time.Time { return time.After(d) }
func (system) Tick(d time.Duration) <-chan time.Time  { return time.Tick(d) }

func (system) AfterFunc(d time.Duration, f func()) *Timer {
	return &Timer{system: time.AfterFunc(d, f)}
}

func (system) NewTimer(d time.Duration) *Timer {
	t := time.NewTimer(d)
	return &Timer{C: t.C, system: t}
}

func (system) NewTicker(d time.Duration) *Ticker {
	t := time.NewTicker(d)
	return &Ticker{C: t.C, system: t}
}

func (system) WithDeadline(parent context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadline(parent, t)
}

func (system) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(parent, d)
}
