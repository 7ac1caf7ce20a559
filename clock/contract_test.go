package clock_test

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
)

const sec = time.Second

// subject is a clock with the means to move it and let goroutines settle.
type subject struct {
	*WithT
	clock.Clock
	advance func(time.Duration)
}

// TestContract holds the manual clock to what package time does in a bubble.
func TestContract(t *testing.T) {
	clocks := map[string]func() (clock.Clock, func(time.Duration)){
		"real": func() (clock.Clock, func(time.Duration)) { return clock.Real(), time.Sleep },
		"manual": func() (clock.Clock, func(time.Duration)) {
			m := clock.NewManual()
			return m, m.Advance
		},
	}
	for kind, build := range clocks {
		for _, clause := range contract {
			t.Run(kind+"/"+clause.name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c, move := build()
					clause.check(subject{NewWithT(t), c, func(d time.Duration) {
						synctest.Wait()
						move(d)
						synctest.Wait()
					}})
				})
			})
		}
	}
}

// received is the offset of the time waiting in c, or -1 if there is none.
func received(c <-chan time.Time) time.Duration {
	select {
	case at := <-c:
		return at.Sub(clock.At(0))
	default:
		return none
	}
}

const none time.Duration = -1

type contextKey struct{}

var contract = []struct {
	name  string
	check func(s subject)
}{
	{"time starts in 2000 and moves exactly", func(s subject) {
		s.Expect(s.Now()).To(BeTemporally("==", time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)))
		s.advance(sec + 1)
		s.Expect(s.Since(clock.At(0))).To(Equal(sec + 1))
		s.Expect(s.Until(clock.At(2 * sec))).To(Equal(sec - 1))
	}},
	{"a timer fires at its instant, once", func(s subject) {
		c := s.After(sec)
		s.advance(sec - 1)
		s.Expect(received(c)).To(Equal(none))
		s.advance(1)
		s.Expect(received(c)).To(Equal(sec))
		s.advance(time.Hour)
		s.Expect(received(c)).To(Equal(none))
	}},
	{"a timer read late gives the time it was due", func(s subject) {
		c := s.After(sec)
		s.advance(time.Hour)
		s.Expect(received(c)).To(Equal(sec))
	}},
	{"no delay needs no advance", func(s subject) {
		s.Sleep(0)
		s.Sleep(-sec)
		s.Expect(received(s.After(0))).To(BeZero())
		s.Expect(received(s.After(-sec))).To(BeZero())
	}},
	{"the longest delay does not wrap around", func(s subject) {
		s.advance(sec)
		c := s.After(math.MaxInt64)
		s.advance(100 * 365 * 24 * time.Hour)
		s.Expect(received(c)).To(Equal(none))
	}},
	{"Stop prevents firing", func(s subject) {
		timer := s.NewTimer(sec)
		s.Expect(timer.Stop()).To(BeTrue())
		s.Expect(timer.Stop()).To(BeFalse())
		s.advance(sec)
		s.Expect(received(timer.C)).To(Equal(none))
	}},
	{"Stop takes back an unread time", func(s subject) {
		timer := s.NewTimer(sec)
		s.advance(sec)
		s.Expect(timer.Stop()).To(BeTrue())
		s.Expect(received(timer.C)).To(Equal(none))
	}},
	{"Reset takes back an unread time", func(s subject) {
		timer := s.NewTimer(sec)
		s.advance(2 * sec)
		s.Expect(timer.Reset(sec)).To(BeTrue())
		s.Expect(received(timer.C)).To(Equal(none))
		s.advance(sec)
		s.Expect(received(timer.C)).To(Equal(3 * sec))
		s.Expect(timer.Stop()).To(BeFalse())
		s.Expect(timer.Reset(sec)).To(BeFalse())
	}},
	{"Reset replaces a pending time", func(s subject) {
		sooner, later := s.NewTimer(5*sec), s.NewTimer(sec)
		s.Expect(sooner.Reset(sec)).To(BeTrue())
		s.Expect(later.Reset(5 * sec)).To(BeTrue())
		s.advance(time.Hour)
		s.Expect(received(sooner.C)).To(Equal(sec))
		s.Expect(received(later.C)).To(Equal(5 * sec))
	}},
	{"a callback sees its own time and can run again", func(s subject) {
		seen := make(chan time.Time, 1)
		timer := s.AfterFunc(sec, func() { seen <- s.Now() })
		s.Expect(timer.C).To(BeNil())
		s.advance(5 * sec)
		s.Expect(received(seen)).To(Equal(sec))
		s.Expect(timer.Stop()).To(BeFalse())
		s.Expect(timer.Reset(sec)).To(BeFalse())
		s.advance(5 * sec)
		s.Expect(received(seen)).To(Equal(6 * sec))
	}},
	{"a callback can set and stop timers", func(s subject) {
		var calls atomic.Int32
		stopped := s.AfterFunc(2*sec, func() { calls.Add(100) })
		s.AfterFunc(sec, func() {
			stopped.Stop()
			s.AfterFunc(0, func() { calls.Add(1) })
			s.AfterFunc(sec, func() { calls.Add(10) })
		})
		s.advance(2 * sec)
		s.Expect(calls.Load()).To(BeEquivalentTo(11))
	}},
	{"a sleeper wakes at its instant", func(s subject) {
		woke := make(chan time.Time, 1)
		go func() { s.Sleep(sec); woke <- s.Now() }()
		s.advance(sec - 1)
		s.Expect(received(woke)).To(Equal(none))
		s.advance(1)
		s.Expect(received(woke)).To(Equal(sec))
	}},
	{"a ticker keeps its first unread tick and its phase", func(s subject) {
		c := s.Tick(2 * sec)
		s.advance(11 * sec)
		s.Expect(received(c)).To(Equal(2 * sec))
		s.Expect(received(c)).To(Equal(none))
		s.advance(sec)
		s.Expect(received(c)).To(Equal(12 * sec))
	}},
	{"a ticker's Stop and Reset leave no stale tick", func(s subject) {
		ticker := s.NewTicker(sec)
		s.advance(sec)
		ticker.Stop()
		s.advance(sec)
		s.Expect(received(ticker.C)).To(Equal(none))
		ticker.Reset(sec)
		s.advance(sec)
		ticker.Reset(3 * sec)
		for _, want := range []time.Duration{6 * sec, 9 * sec} {
			s.Expect(received(ticker.C)).To(Equal(none))
			s.advance(3 * sec)
			s.Expect(received(ticker.C)).To(Equal(want))
		}
	}},
	{"a period must be positive", func(s subject) {
		s.Expect(func() { s.NewTicker(0) }).To(Panic())
		s.Expect(func() { s.NewTicker(sec).Reset(-1) }).To(Panic())
		s.Expect(s.Tick(0)).To(BeNil())
	}},
	{"a deadline ends a context and its children", func(s subject) {
		ctx, cancel := s.WithTimeout(context.WithValue(context.Background(), contextKey{}, 7), sec)
		child, cancelChild := context.WithCancel(ctx)
		defer cancelChild()
		deadline, _ := child.Deadline()
		s.Expect(deadline).To(BeTemporally("==", clock.At(sec)))
		s.Expect(child.Value(contextKey{})).To(Equal(7))
		s.advance(sec - 1)
		s.Expect(ctx.Err()).To(Succeed())
		s.advance(1)
		cancel()
		for _, c := range []context.Context{child, ctx} {
			s.Expect(c.Done()).To(BeClosed())
			s.Expect(c.Err()).To(Equal(context.DeadlineExceeded))
			s.Expect(context.Cause(c)).To(Equal(context.DeadlineExceeded))
		}
	}},
	{"a deadline that has come has ended the context", func(s subject) {
		ctx, cancel := s.WithDeadline(context.Background(), s.Now())
		defer cancel()
		s.Expect(ctx.Err()).To(Equal(context.DeadlineExceeded))
	}},
	{"cancelling comes before a later deadline", func(s subject) {
		ctx, cancel := s.WithTimeout(context.Background(), sec)
		cancel()
		s.advance(sec)
		s.Expect(ctx.Err()).To(Equal(context.Canceled))
	}},
	{"a parent's end shows at once, with its cause", func(s subject) {
		cause := errors.New("shutting down")
		parent, cancelParent := context.WithCancelCause(context.Background())
		before, cancel := s.WithTimeout(parent, sec)
		defer cancel()
		cancelParent(cause)
		after, cancel := s.WithTimeout(parent, sec)
		defer cancel()
		for _, ctx := range []context.Context{before, after} {
			s.Expect(ctx.Err()).To(Equal(context.Canceled))
			s.Expect(context.Cause(ctx)).To(Equal(cause))
		}
	}},
	{"a parent's earlier deadline wakes a waiter", func(s subject) {
		parent, cancel := s.WithTimeout(context.Background(), sec)
		defer cancel()
		ctx, cancel := s.WithTimeout(parent, time.Hour)
		defer cancel()
		deadline, _ := ctx.Deadline()
		s.Expect(deadline).To(BeTemporally("==", clock.At(sec)))
		done := ctx.Done()
		s.advance(sec)
		s.Expect(done).To(BeClosed())
		s.Expect(ctx.Err()).To(Equal(context.DeadlineExceeded))
	}},
}
