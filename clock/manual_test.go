package clock_test

import (
	"context"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/internal/millis"
)

func TestEndIsTheFinalWatermark(t *testing.T) {
	g := NewWithT(t)
	g.Expect(millis.From(clock.End())).To(Equal(millis.End))
	g.Expect(clock.End().After(time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC))).To(BeTrue())
}

func TestABigJumpLosesNoFiring(t *testing.T) {
	c := clock.NewManual()
	var seen, want []time.Time
	var timer *clock.Timer
	timer = c.AfterFunc(5*time.Minute, func() {
		seen = append(seen, c.Now())
		timer.Reset(5 * time.Minute)
	})
	c.Advance(time.Hour)
	for i := range time.Duration(12) {
		want = append(want, clock.At((i+1)*5*time.Minute))
	}
	NewWithT(t).Expect(seen).To(Equal(want))
}

func TestResetPutsATimerLastAmongTies(t *testing.T) {
	c := clock.NewManual()
	order := ""
	first := c.AfterFunc(sec, func() { order += "a" })
	c.AfterFunc(sec, func() {
		order += "b"
		c.AfterFunc(0, func() { order += "d" })
	})
	c.AfterFunc(sec, func() { order += "c" })
	first.Reset(sec)
	c.Advance(sec)
	NewWithT(t).Expect(order).To(Equal("bcad"))
}

func TestACallbackWithNoDelayWaitsForAdvance(t *testing.T) {
	g, c, ran := NewWithT(t), clock.NewManual(), false
	c.AfterFunc(-sec, func() { ran = true })
	g.Expect(ran).To(BeFalse())
	c.Advance(0)
	g.Expect(ran).To(BeTrue())
	g.Expect(c.Now()).To(Equal(clock.At(0)))
}

func TestUnreadTickersDoNotSlowALongAdvance(t *testing.T) {
	g, c := NewWithT(t), clock.NewManual()
	const year = 365 * 24 * time.Hour
	fast, slow := c.Tick(1), c.Tick(7)
	var midway time.Duration
	c.AfterFunc(year, func() { midway = received(fast) })
	c.Advance(7 * year)
	g.Expect(midway).To(BeEquivalentTo(1))
	g.Expect(received(fast)).To(Equal(year), "the tick that tied with the callback came after it")
	g.Expect(received(slow)).To(BeEquivalentTo(7))
	c.Advance(7)
	g.Expect(received(fast)).To(Equal(7*year + 1))
	g.Expect(received(slow)).To(Equal(7*year + 7))
}

func TestMistakesPanicAndLeaveTheClockUsable(t *testing.T) {
	for want, mistake := range map[string]func(c *clock.Manual){
		"Advance(-1s): time cannot go back": func(c *clock.Manual) { c.Advance(-sec) },
		"at most 292 years":                 func(c *clock.Manual) { c.Advance(math.MaxInt64) },
		"pass a function":                   func(c *clock.Manual) { c.AfterFunc(sec, nil) },
		"Sleep(1s) inside an AfterFunc": func(c *clock.Manual) {
			c.AfterFunc(0, func() { c.Sleep(sec) })
			c.Advance(0)
		},
		"Advance(1s) inside an AfterFunc": func(c *clock.Manual) {
			c.AfterFunc(0, func() { c.Advance(sec) })
			c.Advance(0)
		},
		"a timer loop never ends": func(c *clock.Manual) {
			var timer *clock.Timer
			timer = c.AfterFunc(0, func() { timer.Reset(0) })
			defer timer.Stop()
			c.Advance(sec)
		},
	} {
		t.Run(want, func(t *testing.T) {
			g, c := NewWithT(t), clock.NewManual()
			g.Expect(func() { mistake(c) }).To(PanicWith(ContainSubstring(want)))
			after := c.After(sec)
			c.Advance(sec)
			g.Expect(received(after)).To(Equal(sec))
		})
	}
}

func TestACallbackMayDriveAnotherClock(t *testing.T) {
	outer, inner := clock.NewManual(), clock.NewManual()
	outer.AfterFunc(sec, func() { inner.Advance(time.Hour) })
	outer.Advance(sec)
	NewWithT(t).Expect(inner.Now()).To(Equal(clock.At(time.Hour)))
}

func TestConcurrentUse(t *testing.T) {
	const goroutines, rounds = 8, 500
	g, c := NewWithT(t), clock.NewManual()
	var seen []time.Time // callbacks never overlap, so it needs no lock
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for range rounds {
				c.AfterFunc(sec, func() { seen = append(seen, c.Now()) })
				_, cancel := c.WithTimeout(t.Context(), sec)
				ticker := c.NewTicker(sec / 3)
				c.Advance(sec)
				ticker.Stop()
				cancel()
			}
		})
	}
	wg.Wait()
	g.Expect(seen).To(HaveLen(goroutines * rounds))
	g.Expect(c.Now()).To(Equal(clock.At(goroutines * rounds * sec)))
	g.Expect(c.Pending()).To(BeZero())
}

func TestWaitPending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, c := NewWithT(t), clock.NewManual()
		for i := range time.Duration(3) {
			go func() { time.Sleep(i); c.Sleep(sec) }()
		}
		g.Expect(c.WaitPending(t.Context(), 3)).To(Succeed())
		next, _ := c.Next()
		g.Expect(next).To(Equal(clock.At(sec)))

		ctx, cancel := context.WithTimeout(t.Context(), sec)
		defer cancel()
		err := c.WaitPending(ctx, 4)
		g.Expect(err).To(MatchError(context.DeadlineExceeded))
		g.Expect(err).To(MatchError(ContainSubstring("WaitPending(4): only 3 pending")))

		c.Advance(sec)
		_, ok := c.Next()
		g.Expect(ok).To(BeFalse())
	})
}

func TestADeadlineReachesChildrenBeforeAdvanceReturns(t *testing.T) {
	c := clock.NewManual()
	ctx, cancel := c.WithTimeout(t.Context(), sec)
	defer cancel()
	child, cancel := context.WithCancel(context.WithValue(ctx, contextKey{}, 1))
	defer cancel()
	c.Advance(sec)
	NewWithT(t).Expect(child.Err()).To(Equal(context.DeadlineExceeded))
}
