package service

import (
	"reflect"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/deepcopy"
)

// recovers is how long code is given to try again after a fault, and one that finds its
// own input to find it again after a restart.
const recovers = time.Minute

// faultsFor is how long after its first fault an instance may get more. A back-off that
// doubles would otherwise outgrow any time that could be given back.
const faultsFor = 10 * time.Minute

// gap is a time for which Explore has held back an input, from one of its records on.
type gap struct {
	in     *Input
	number int
	until  time.Time
}

// debt is the time that Explore has taken from the code. It is given back before the
// test's next read: from the end of the last trouble, the code gets as long as the test
// has given it so far, since it may have had to begin again.
type debt struct {
	owing      bool
	troubledTo time.Time
	atLeast    time.Duration
	gaps       []gap
	strainedTo time.Time // as troubledTo, but without the gaps
}

func (g *Group) owed() (d debt) {
	g.locked(func() { d = g.debt })
	return d
}

// owe notes trouble that lasts until a time. It needs the group's lock.
func (g *Group) owe(until time.Time, atLeast time.Duration) {
	if g.extend(until, atLeast); until.After(g.strainedTo) {
		g.strainedTo = until
	}
}

func (g *Group) extend(until time.Time, atLeast time.Duration) {
	g.owing, g.atLeast = true, max(g.atLeast, atLeast)
	if until.After(g.troubledTo) {
		g.troubledTo = until
	}
}

// faulted follows a fault that Explore has made, on the goroutine that gets it.
func (p *Instance) faulted() {
	g := p.group
	id, _ := virtual.Own()
	p.excused.Store(true)
	g.locked(func() {
		g.backing = append(g.backing, id)
		p.faultedAt.CompareAndSwap(0, time.Now().UnixNano())
		g.owe(time.Now(), max(recovers, 4*p.faulting())) // a back-off grows with the faults
	})
}

// faulting is how long ago the instance had its first fault, or 0.
func (p *Instance) faulting() time.Duration {
	if at := p.faultedAt.Load(); at != 0 {
		return time.Since(time.Unix(0, at))
	}
	return 0
}

// restart starts again what Explore has ended, and reports whether there was anything.
// Stages keep their state in step with the operators around them, so where there is no
// other service they restart with the whole pipeline.
func (g *Group) restart() (restarted bool) {
	if g.explorer == nil || g.stopping || g.rt.Restart.Replaying {
		return false
	}
	for _, s := range g.services {
		if p := s.current; p == nil || s.due || s.down || !p.again.Load() {
			continue
		}
		restarted = true
		g.locked(func() {
			if g.owe(g.rt.Time(), 0); len(s.inputs) == 0 {
				g.owe(g.rt.Time(), recovers)
			}
		})
		if s.due = true; g.Restartable() {
			g.rt.Recovery.Restart()
			break
		}
	}
	return restarted
}

// Restartable implements flow.Guest. What a service has written or acked cannot be taken
// back, so a pipeline that has one cannot be rolled back behind the test's back.
func (g *Group) Restartable() bool {
	return !g.rt.Batch && !g.some(func(s *Service) bool { return !s.Stage })
}

// HasServices implements flow.Guest.
func (g *Group) HasServices() bool { return len(g.services) > 0 }

// SelfDriven implements flow.Guest.
func (g *Group) SelfDriven() bool {
	return g.some(func(s *Service) bool { return len(s.inputs) == 0 })
}

// unheeded returns a service that Explore has cancelled and that has not returned, or nil.
func (g *Group) unheeded() *Service {
	for _, s := range g.services {
		if s.running() && s.current.stopped.Load() {
			return s
		}
	}
	return nil
}

// GiveBack implements flow.Guest.
func (g *Group) GiveBack() {
	for g.Settle(); g.releaseLate(); {
		g.Settle()
	}
	for g.explorer != nil {
		var d debt
		g.locked(func() { d, g.owing = g.debt, false })
		if !d.owing {
			g.locked(func() { g.atLeast = 0 })
			return
		}
		g.awaitCancelled()
		until := later(d.troubledTo, max(g.rt.Advanced(), d.atLeast))
		g.runWhile(until.Sub(g.rt.Time()), func() bool { return true })
		for g.awaitFakes(); g.releaseLate(); {
			g.Settle()
		}
	}
}

// awaitCancelled lets time run until the services that Explore has cancelled have returned.
// A pause that the test has set may be what holds one up.
func (g *Group) awaitCancelled() {
	waits := func() bool {
		s := g.unheeded()
		return s != nil && s.pausedOutput() == nil
	}
	for waits() {
		s := g.unheeded()
		if p := s.current; !g.await(p, waits) {
			s.refuseUnheeded()
		}
	}
}

// Troubled is when the last trouble that Explore made was over, with the time that code
// may take to recover from it. It is zero if there has been none.
func (g *Group) Troubled() time.Time {
	d := g.owed()
	return later(d.troubledTo, d.atLeast)
}

// slowed reports whether Explore has changed the time of anything.
func (d *debt) slowed() bool { return !d.troubledTo.IsZero() }

// Excused implements flow.Guest. After trouble the code may have a backlog, or have to begin
// again. A gap is no excuse for the records that came before it on the same input.
func (g *Group) Excused(record any) time.Time {
	d := g.owed()
	until := d.strainedTo
	for _, gap := range d.gaps {
		if gap.until.After(until) && !gap.in.hasOnlyBefore(record, gap.number) {
			until = gap.until
		}
	}
	if until.IsZero() {
		return until
	}
	if g.unheeded() != nil {
		until = g.rt.Time()
	}
	return later(until, d.atLeast+g.rt.Advanced())
}

// hasOnlyBefore reports whether the input holds a record before a number, and not from there on.
func (in *Input) hasOnlyBefore(record any, number int) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i, kept := range slices.Backward(in.log) {
		if reflect.TypeOf(kept) == reflect.TypeOf(record) && deepcopy.Same(kept, record) {
			return in.first+i < number
		}
	}
	return false
}
