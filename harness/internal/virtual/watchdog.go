package virtual

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/border"
)

// The watchdog looks soon, and then less and less often. It adds up the waits that it
// asked for, not those that it got, so a process that is starved or suspended uses up
// no patience.
const (
	firstLook = time.Millisecond
	// calmLook is the longest wait while the bubble makes progress.
	calmLook = 20 * time.Millisecond
	// dumpTimePerByte is roughly what it takes to make and read a stack dump.
	dumpTimePerByte = 40 * time.Nanosecond
)

// watchdog ends the wait for a bubble that makes no progress in real time.
type watchdog struct {
	// Patience is how long the bubble may be blocked without progress.
	Patience time.Duration
	// Work, if set, counts the useful things that have happened.
	Work func() int64
	// Eager, if set, reports whether every look is to search for a locked mutex.
	Eager func() bool
	// Locked, if set, hears that nothing can move because of a mutex. It reports whether
	// it has got the bubble going again, or returns an error to give the bubble up with.
	Locked func(all Goroutines) (freed bool, err error)
	// Prone says that Locked is often needed, so that the first look should not wait for a timer.
	Prone bool
	// Hasty says that a deadlock is expected, so that two looks confirm one.
	Hasty bool

	id       string // the bubble's, in stack dumps
	guard    *border.Guard
	timer    *time.Timer
	progress atomic.Int64
	looks    atomic.Int64
}

// Deadlock is the error of a bubble in which nothing can move because of a mutex.
type Deadlock struct{ error }

// Goroutines lists the bubble's.
func (w *watchdog) Goroutines() Goroutines { return parse(dump(), w.id) }

func (w *watchdog) stacks() (stacks []string) {
	for _, g := range w.Goroutines() {
		stacks = append(stacks, g.text)
	}
	return stacks
}

// stall is how long the bubble has made no progress, and has been blocked in that time.
type stall struct{ idle, blocked time.Duration }

// watch returns the next reply, or says why it will not come.
func (w *watchdog) watch(replies <-chan error) error {
	var s stall
	if err := w.glance(replies); err != nil {
		return err
	}
	for seen, wait := int64(-1), firstLook; ; w.timer.Reset(wait) {
		select {
		case err := <-replies:
			return err
		case <-w.timer.C:
		}
		w.looks.Add(1)
		w.guard.Look(s.idle)
		now := w.progress.Load()
		if now == 0 {
			continue // it has not started
		}
		if w.Work != nil {
			now += w.Work()
		}
		waited, eager := wait, w.Eager != nil && w.Eager() && dumpsAreCheap()
		if wait = min(2*wait, max(w.Patience/30, firstLook)); now != seen {
			seen, s, waited, wait = now, stall{}, 0, min(wait, calmLook)
			if !eager {
				continue
			}
		}
		// Killed clients leave goroutines behind, and a dump of those can outlast a whole run.
		if s.idle+waited+firstLook < time.Duration(dumpSize.Load())*dumpTimePerByte {
			s.idle += waited
			continue
		}
		freed, err := w.look(&s, waited)
		if err != nil && len(replies) == 0 {
			return err
		}
		if freed {
			s, wait = stall{}, firstLook
		}
	}
}

// dumpsAreCheap is false once the process has so many goroutines, such as those that
// killed instances have left, that it is better to wait for a sign of a stall.
func dumpsAreCheap() bool { return runtime.NumGoroutine() < 200 }

// glance looks for a locked mutex as soon as a reply is overdue. A timer takes a
// millisecond to wake a process that has nothing to run, which is several schedules' time.
func (w *watchdog) glance(replies <-chan error) (err error) {
	const overdue = 100 * time.Microsecond
	for freed := w.Prone && dumpsAreCheap(); freed && err == nil; freed, err = w.look(&stall{}, 0) {
		for began := time.Now(); len(replies) == 0 && time.Since(began) < overdue; {
			runtime.Gosched()
		}
		if len(replies) > 0 || !w.Eager() {
			return nil
		}
	}
	if len(replies) > 0 {
		return nil
	}
	return err
}

func (w *watchdog) look(s *stall, waited time.Duration) (freed bool, err error) {
	text := dump()
	all := parse(text, w.id)
	busy, stuck := all.Where(Goroutine.busy), all.Where(Goroutine.stuck)
	if s.idle += waited; len(busy) > 0 || len(stuck) == 0 {
		if s.blocked = 0; s.idle < 4*w.Patience {
			return false, nil
		}
		return false, fmt.Errorf("the bubble never comes to rest: it has run for %v of real time without taking input or letting time pass:%s\n"+
			"look for a loop that never blocks, such as one that goes on reading a closed channel; if the work is only slow, call bubble.SetWatchdog",
			4*w.Patience, busy)
	}
	if strings.Contains(text, "[IO wait") && border.HangUp(w.stacks, false) {
		return true, nil
	}
	before := s.blocked
	s.blocked += max(waited, 1)
	if len(stuck.Where(Goroutine.Locking)) < len(stuck) {
		if s.blocked < w.Patience {
			return false, nil
		}
		return false, fmt.Errorf("the bubble hangs: nothing in it has moved for %v of real time, and virtual time cannot pass while a goroutine waits like this:%s%s",
			w.Patience, stuck, cures(stuck))
	}
	if w.Locked != nil {
		if freed, err = w.Locked(all); freed || err != nil {
			return freed, err
		}
	}
	// Only a goroutine outside the bubble could still unlock the mutex.
	if before == 0 || !w.Hasty && (s.blocked < w.Patience/30 || s.blocked < w.Patience/8 && othersActive(text)) {
		return false, nil
	}
	others := ""
	if holders := all.Where(func(g Goroutine) bool { return g.Users() && !g.stuck() }); len(holders) > 0 {
		others = "\nthe others are waiting too:" + holders.String()
	}
	return false, Deadlock{fmt.Errorf("the bubble hangs: it is deadlocked, or a mutex is held while time should pass, which virtual time cannot do while a goroutine waits like this:%s%s%s",
		stuck, others, cures(stuck))}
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
		return "a channel, timer or context that it waits for was made outside the bubble, as in BeforeEach; make it in the stage, or with bubble.Do, and in place of t.Context() use the stage's, which PipeContext, PushContext and SeqContext give"
	case strings.Contains(state, "Mutex"):
		return "the mutex's holder is probably waiting for time, a channel or another mutex; unlock before that wait, or use a channel as the lock"
	case strings.Contains(state, "WaitGroup"):
		return "that WaitGroup was added to outside the bubble; call Add in the stage, or with bubble.Do"
	case state == "IO wait", state == "syscall":
		return "that is real I/O; dial with Instance.Dial, and put the server on bubble.NetworkOf(h)"
	}
	return "if it is waiting for slow work outside the bubble, call bubble.SetWatchdog"
}
