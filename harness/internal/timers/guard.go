package timers

import (
	"errors"
	"fmt"

	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Limits on timers that are set and fired within one advance of time. Each is
// raised by perTimer for every timer that was pending when the advance began.
const (
	maxStalled = 1_000_000  // while time stands still, or has ended
	maxChained = 50_000_000 // in all
	perTimer   = 20
)

// Guard ends a loop of timers that set timers. It watches one advance of time.
type Guard struct {
	first                     uint64
	latest                    int64
	endless                   bool
	stalled, chained, allowed int
}

// NewGuard starts an advance, during which tickets from first on are drawn.
// An endless one makes every timer due, so moving on in time is no progress.
func NewGuard(first uint64, endless bool) Guard {
	return Guard{first: first, latest: millis.None, endless: endless}
}

// Check counts a firing and returns an error once there have been too many.
func (g *Guard) Check(at int64, ticket uint64) error {
	if at > g.latest && !g.endless {
		g.latest, g.stalled = at, 0
	}
	if ticket < g.first {
		g.allowed += perTimer
		return nil
	}
	g.stalled++
	g.chained++
	switch {
	case g.stalled <= maxStalled+g.allowed && g.chained <= maxChained+g.allowed:
		return nil
	case g.endless:
		return errors.New("a timer loop never ends: the final watermark makes every event-time timer due, " +
			"and over a million have each set another; stop setting timers once the key has no work " +
			"or Watermark() is clock.End(), or end the test without Finish or Close")
	case g.stalled > maxStalled:
		return fmt.Errorf("a timer loop never ends: over a million timers have fired without time passing %s; "+
			"set the next timer at least 1ms later than the one that fired", show.Time(millis.Time(g.latest)))
	}
	return fmt.Errorf("a timer loop has fired over 50 million times in one step and is only at %s; "+
		"move time in smaller steps, or stop setting timers once the key has no work", show.Time(millis.Time(at)))
}
