// Package virtual drives a testing/synctest bubble from outside it, and says
// what its goroutines are doing when it hangs or leaks.
//
// The bubble's first goroutine takes commands from a channel made outside. That
// wait is not durable, so between commands the bubble's time stands still.
package virtual

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamtest/streamtest/harness/internal/border"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/internal/timeline"
)

// A bubble's time starts at First, and stops moving soon after Last.
var (
	First = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	Last  = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Reaches returns an error unless a bubble's time can be t.
func Reaches(t time.Time) error {
	if t.Before(First) || !t.Before(Last) {
		return fmt.Errorf("a bubble's time runs from the year 2000 to 2261, so the clock cannot be at %s; keep ClockStart and Advance within those years", t.UTC().Format(time.RFC3339))
	}
	return nil
}

// Bubble is a running bubble. One goroutine outside it calls Do, Run and Stop.
type Bubble struct {
	// AtRest, if set, is called inside whenever every goroutine is durably blocked.
	// If it reports that it has woken one, the command goes on.
	AtRest func() bool

	watchdog
	now      time.Time
	stopped  bool
	hung     atomic.Bool
	commands chan func()
	replies  chan error // has room for a reply that comes after a hang
	exited   chan bool  // whether goroutines were left

	// Made inside.
	wake  chan struct{}
	alarm *time.Timer
	door  door
}

// Start makes a bubble whose time is at, for test t. It must not be called from inside one.
func Start(t step.TB, at time.Time, patience time.Duration) (*Bubble, error) {
	b := &Bubble{commands: make(chan func()), replies: make(chan error, 1), exited: make(chan bool, 1)}
	b.Patience, b.timer = patience, time.NewTimer(firstLook)
	b.guard = border.New(t)
	b.guard.Enter()
	go b.host(at)
	return b, b.await()
}

func (b *Bubble) host(at time.Time) {
	entered := false
	defer func() {
		r := recover()
		if !entered {
			b.replies <- fmt.Errorf("the bubble could not start: %v", r)
		}
		b.exited <- r != nil
	}()
	// Ginkgo, examples and benchmarks have no *testing.T to give, and a real one
	// would be failed from the wrong goroutine. Nothing is reported to this one.
	synctest.Test(new(testing.T), func(*testing.T) {
		entered = true
		b.serve(at)
	})
}

func (b *Bubble) serve(at time.Time) {
	defer func() {
		if r := recover(); r != nil {
			b.replies <- fmt.Errorf("the bubble broke: %v; code inside it must not call package synctest", r)
		}
	}()
	_, b.id = Own()
	b.wake, b.alarm = make(chan struct{}, 1), time.NewTimer(0)
	time.Sleep(time.Until(at))
	b.now = at
	b.progress.Add(1)
	b.replies <- nil
	for f := range b.commands {
		b.guard.Inside()
		f()
		for synctest.Wait(); b.AtRest != nil && b.AtRest(); {
			synctest.Wait()
		}
		b.replies <- nil
	}
	b.door.close()
}

// Now is the bubble's time, as of the last command.
func (b *Bubble) Now() time.Time { return b.now }

// Stopped reports whether Stop was called, or a command has failed.
func (b *Bubble) Stopped() bool { return b.stopped }

// Do calls f, which must not block, inside the bubble, and returns once every
// goroutine there is durably blocked. After an error the bubble is stopped.
func (b *Bubble) Do(f func()) error {
	if b.stopped {
		return errors.New("the bubble has hung or broken, and cannot be used again")
	}
	b.guard.Enter()
	b.commands <- f
	return b.await()
}

func (b *Bubble) await() error {
	err := b.watch(b.replies)
	b.guard.Leave()
	if err != nil {
		b.hung.Store(true)
		border.HangUp(b.stacks, true)
		b.abandon()
		b.guard.Close()
	}
	return err
}

// ParkIfHung blocks for good a goroutine that calls it from inside a bubble that
// has been given up. Go has no other way to stop one that spins.
func (b *Bubble) ParkIfHung() {
	if b.hung.Load() && timeline.InBubble() {
		select {}
	}
}

// Run lets time pass until limit, or the end of the first instant at which Wake
// is called.
func (b *Bubble) Run(limit time.Time) error {
	var reached time.Time
	err := b.Do(func() {
		b.sleep(limit)
		reached = time.Now()
	})
	if err == nil {
		b.now = reached
	}
	return err
}

// sleep wakes often enough to show the watchdog that time is moving: its naps
// grow while they take little real time, and shrink when they take much.
func (b *Bubble) sleep(limit time.Time) {
	select {
	case <-b.wake:
	default:
	}
	nap, longest := 100*time.Millisecond, max(time.Until(limit)/16, time.Second)
	for left := time.Until(limit); left > 0; left = time.Until(limit) {
		looks := b.looks.Load()
		b.alarm.Reset(min(nap, left))
		select {
		case <-b.wake:
			return
		case <-b.alarm.C:
		}
		b.progress.Add(1)
		if b.looks.Load() == looks {
			nap = min(2*nap, longest)
		} else {
			nap = nap/2 + 1
		}
	}
}

// Wake ends the Run under way. Only the bubble's goroutines may call it.
func (b *Bubble) Wake() {
	if len(b.wake) > 0 {
		return
	}
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// Stop ends the bubble and reports whether goroutines are left in it, which stay
// blocked for good.
func (b *Bubble) Stop() (left bool) {
	if b.stopped {
		return false
	}
	defer b.guard.Close()
	b.abandon()
	return <-b.exited
}

func (b *Bubble) abandon() {
	b.stopped = true
	b.timer.Stop()
	close(b.commands)
}
