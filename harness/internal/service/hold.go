package service

import (
	"errors"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/virtual"
)

// hold is a goroutine that Explore keeps waiting: for a time, or else until all the
// others rest and those of lower rank have gone on.
type hold struct {
	time  time.Duration
	rank  int64
	input bool // its goroutine holds none of the user's locks
	gap   gap  // what it holds back, if it is a feed's
	late  bool // it lasts until the bubble's next turn
	// Either of these ends it early.
	over, abort <-chan struct{}
	release     chan struct{}
}

func (h *hold) String() string {
	if h.time > 0 {
		return "is held up for " + h.time.String()
	}
	return "lets its other goroutines go first"
}

// wait blocks for as long as the hold lasts.
func (g *Group) wait(h *hold) {
	if !g.addHold(h) {
		return
	}
	var elapsed <-chan time.Time
	if h.time > 0 {
		elapsed = time.After(h.time)
	} else {
		g.Wake()
	}
	select {
	case <-h.release:
	case <-elapsed:
	case <-h.over:
	case <-h.abort:
	}
	g.release(func(other *hold) bool { return other == h })
}

// addHold reports false once the search has ended.
func (g *Group) addHold(h *hold) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calm {
		return false
	}
	g.bubble.AllowEntry()
	h.release, g.holds = make(chan struct{}), append(g.holds, h)
	if until := time.Now().Add(h.time); h.time > 0 && h.gap.in == nil {
		g.owe(until, 0)
	} else if h.time > 0 {
		h.gap.until = until
		g.gaps = append(g.gaps, h.gap)
		g.extend(until, 0)
	}
	return true
}

// release ends the holds that are wanted. It is for the bubble's goroutines.
func (g *Group) release(wanted func(*hold) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holds = slices.DeleteFunc(g.holds, func(h *hold) bool {
		if wanted(h) {
			close(h.release)
		}
		return wanted(h)
	})
}

func (g *Group) holding(wanted func(*hold) bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.holds, wanted)
}

func anyHold(*hold) bool { return true }

// releaseNext lets the first of the goroutines that wait for the others to rest go on.
// Late holds take their place among those once a turn is over.
func (g *Group) releaseNext() bool {
	var next *hold
	g.locked(func() {
		for _, h := range g.holds {
			if h.time == 0 && !h.late && (next == nil || h.rank < next.rank) {
				next = h
			}
		}
		for _, h := range g.holds {
			h.late = h.late && next != nil
		}
	})
	g.release(func(h *hold) bool { return h == next })
	return next != nil
}

// releaseLate gives the bubble the turn that a late hold waits for, and reports whether
// there was one. Such a hold must take no time.
func (g *Group) releaseLate() bool {
	if g.explorer == nil || !g.holding(func(h *hold) bool { return h.time == 0 }) {
		return false
	}
	g.Inside(func() {})
	return true
}

func (g *Group) steerBubble() {
	if g.memory == nil {
		return
	}
	b := g.bubble
	if b.Hasty = g.memory.deadlocked; g.explorer != nil {
		b.AtRest, b.Locked = g.releaseNext, g.unlock
		b.Prone = g.memory.unlocked || b.Hasty
		b.Eager = func() bool { return b.Hasty || g.holding(anyHold) }
	}
}

// errSetAside ends a run in which virtual time has stopped through Explore's own doing.
var errSetAside = errors.New("a goroutine waited for a mutex whose holder may have been waiting for time, which cannot pass then")

// unlock deals with a bubble in which nothing can move because of a mutex. If Explore is
// holding a goroutine up, that may be the owner, so the hold ends now. That is a schedule
// too, and one in which the others have got as far as the mutex.
func (g *Group) unlock(all virtual.Goroutines) (freed bool, err error) {
	for _, wanted := range [...]func(*hold) bool{func(h *hold) bool { return !h.input }, anyHold} {
		if g.holding(wanted) {
			if !g.bubble.Enter(func() { g.release(wanted) }) {
				return false, errSetAside
			}
			g.memory.unlocked = true
			return true, nil
		}
	}
	if g.departed() && (slices.ContainsFunc(all, g.mayHoldForTime) || g.lockedByClient(all)) {
		return false, errSetAside
	}
	if dead, _ := g.excused(); len(all.Where(virtual.Goroutine.Locking).Outside(dead)) == 0 {
		return false, errSetAside // all that wait are of instances that are no more
	}
	return false, nil
}

// mayHoldForTime reports whether a goroutine may be what would end the wait for a mutex,
// if time could pass: it sleeps, or it has had a fault and may be backing off, and it is
// not where goroutines of this test wait for work.
func (g *Group) mayHoldForTime(r virtual.Goroutine) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return r.Users() && (r.Sleeps() || r.Receives() && slices.Contains(g.backing, r.ID)) && !g.memory.idle[r.Place()]
}

// lookAtRest notes where goroutines wait for work, early in the search's first run.
func (g *Group) lookAtRest() {
	const most = 3
	if m := g.memory; m != nil && g.explorer == nil && m.looks < most && g.usable() {
		m.looks++
		for _, r := range g.bubble.Goroutines() {
			m.idle[r.Place()] = true
		}
	}
}

// giveUp follows an error after which the bubble cannot be used.
func (g *Group) giveUp(err error) {
	g.locked(func() { g.calm = true })
	g.publishStory()
	switch {
	case g.memory == nil:
	case errors.Is(err, errSetAside):
		g.explorer.SetAside(err.Error())
	case errors.As(err, new(virtual.Deadlock)):
		g.memory.deadlocked = true
	}
}
