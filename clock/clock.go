package clock

import (
	"context"
	"time"

	"github.com/streamtest/streamtest/internal/millis"
)

// Clock is the part of packages time and context that depends on the present
// time. Each method does what the function of the same name does there.
type Clock interface {
	Now() time.Time
	Since(t time.Time) time.Duration
	Until(t time.Time) time.Duration
	Sleep(d time.Duration)
	After(d time.Duration) <-chan time.Time
	AfterFunc(d time.Duration, f func()) *Timer
	NewTimer(d time.Duration) *Timer
	NewTicker(d time.Duration) *Ticker
	Tick(d time.Duration) <-chan time.Time
	WithDeadline(parent context.Context, t time.Time) (context.Context, context.CancelFunc)
	WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc)
}

// At returns the time d after 2000-01-01 UTC, where manual clocks, harnesses
// and testing/synctest bubbles all start.
func At(d time.Duration) time.Time { return millis.Time(millis.Origin).Add(d) }

// End returns the final watermark, which a closed input sends. It is later
// than every other event time.
func End() time.Time { return millis.Time(millis.End) }
