package pardo

import (
	"errors"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/virtual"
)

// clock makes package time follow the harness's clock within a DoFn. Beam gives a
// DoFn no other way to work out the time of a processing-time timer, so one that has
// such timers runs in a synctest bubble. The zero clock runs functions as they are.
type clock struct{ bubble *virtual.Bubble }

// patience is how long a bundle may take in real time before it counts as hung.
const patience = time.Minute

func (c *clock) start(rt *flow.Runtime) {
	if virtual.Reaches(rt.Time()) != nil {
		rt.Mistake("a DoFn with processing-time timers needs a clock between the years %d and %d; pass such a time to ClockStart", virtual.First.Year(), virtual.Last.Year())
	}
	bubble, err := virtual.Start(rt.T, rt.Time(), patience)
	if err != nil {
		rt.Mistake("%w", err)
	}
	c.bubble = bubble
}

// at calls f when time.Now is now, or later if an earlier call has slept past that.
func (c *clock) at(now time.Time, f func() error) (err error) {
	if c.bubble == nil {
		return f()
	}
	if now.After(virtual.Last) {
		now = virtual.Last
	}
	done := make(chan error, 1) // f may still be running after a hang
	if err := c.bubble.Do(func() {
		time.Sleep(time.Until(now))
		done <- f()
	}); err != nil {
		return errors.Join(errors.New("the DoFn has not returned"), err)
	}
	return <-done
}

func (c *clock) stop() {
	if c.bubble != nil {
		c.bubble.Stop()
		c.bubble = nil
	}
}
