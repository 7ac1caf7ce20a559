package virtual

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// The watchdog counts its own looks, not seconds, so a process that is starved
// or suspended uses up no patience.
const (
	blockedLooks = 10               // in a row, with nothing able to run
	busyLooks    = 4 * blockedLooks // in a row, with something running
)

// watchdog ends the wait for a bubble that makes no progress in real time.
type watchdog struct {
	id       string // the bubble's, in stack dumps
	patience time.Duration
	ticker   *time.Ticker
	progress atomic.Int64
	looks    atomic.Int64
}

// SetPatience sets how long the bubble may be blocked without progress.
func (w *watchdog) SetPatience(d time.Duration) {
	w.patience = d
	w.ticker.Reset(d / blockedLooks)
}

// Progress tells the watchdog that something useful has happened.
func (w *watchdog) Progress() { w.progress.Add(1) }

// Goroutines lists the bubble's.
func (w *watchdog) Goroutines() Goroutines { return dump(w.id) }

// watch returns the next reply, or says why it will not come.
func (w *watchdog) watch(replies <-chan error) error {
	seen, stalled, blocked := int64(-1), 0, 0
	for {
		select {
		case err := <-replies:
			return err
		case <-w.ticker.C:
		}
		w.looks.Add(1)
		if now := w.progress.Load(); now != seen {
			seen, stalled, blocked = now, 0, 0
			continue
		}
		if seen == 0 {
			continue // it has not started
		}
		all := w.Goroutines()
		busy, stuck := all.Where(Goroutine.busy), all.Where(Goroutine.stuck)
		stalled++
		if blocked++; len(busy) > 0 || len(stuck) == 0 {
			blocked = 0
		}
		switch {
		case len(replies) > 0:
		case blocked >= blockedLooks:
			return fmt.Errorf("the bubble hangs: nothing in it has moved for %v of real time, and virtual time cannot pass while a goroutine waits like this:%s%s",
				w.patience, stuck, cures(stuck))
		case stalled >= busyLooks:
			return fmt.Errorf("the bubble never comes to rest: it has run for %v of real time without taking input or letting time pass:%s\n"+
				"look for a loop that never blocks, such as one that goes on reading a closed channel; if the work is only slow, call bubble.SetWatchdog",
				w.patience*busyLooks/blockedLooks, busy)
		}
	}
}

func cures(stuck Goroutines) string {
	var all []string
	for _, g := range stuck {
		all = append(all, "\n"+cure(g.state))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "")
}

func cure(state string) string {
	switch {
	case strings.HasPrefix(state, "chan "), state == "select":
		return "a channel, timer or context that it waits for was made outside the bubble, as in BeforeEach; make it in the stage, or with bubble.Do"
	case strings.Contains(state, "Mutex"):
		return "the mutex's holder is probably waiting for time or for a channel; unlock before that wait, or use a channel as the lock"
	case strings.Contains(state, "WaitGroup"):
		return "that WaitGroup was added to outside the bubble; call Add in the stage, or with bubble.Do"
	case state == "IO wait", state == "syscall":
		return "that is real I/O; use an in-memory fake such as net.Pipe, made in the stage or with bubble.Do"
	}
	return "if it is waiting for slow work outside the bubble, call bubble.SetWatchdog"
}
