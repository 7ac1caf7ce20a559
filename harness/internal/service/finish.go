package service

import (
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/show"
)

// Finish implements flow.Guest. A service's inputs end when those before it have, so it
// sees out whichever has all its input. Those without inputs are cancelled only when no
// other can give them more work, and fakes last of all.
func (g *Group) Finish() {
	g.finishing = true
	defer func() { g.finishing = false }()
	g.Settle()
	began := g.rt.Time()
	for {
		open := slices.DeleteFunc(slices.Clone(g.services), func(s *Service) bool { return s.ended })
		fed := slices.IndexFunc(open, func(s *Service) bool { return !s.Fake && len(s.inputs) > 0 && s.closing() })
		switch {
		case fed >= 0:
			g.seeOut(open[fed], began)
		case slices.ContainsFunc(g.Members, Member.Pending):
			g.awaitMembers()
		case len(open) > 0:
			g.cancelFirst(open, began)
		default:
			for _, s := range g.services {
				s.refuseUntaken()
			}
			return
		}
	}
}

// awaitMembers lets time run until a member has something to pass on.
func (g *Group) awaitMembers() {
	for limit := later(g.rt.Time(), g.Grace); !g.pass(); g.Run(g.offset(limit)) {
		if !g.rt.Time().Before(limit) {
			g.rt.Spoil("requests are still under way after %v of virtual time (bubble.SetGrace allows more)%s", g.Grace, g.whereabouts())
		}
	}
	g.rt.Flush()
	g.Settle()
}

// seeOut takes the next step towards the end of a service whose inputs have ended.
func (g *Group) seeOut(s *Service, began time.Time) {
	p := s.current
	if g.await(p, func() bool { return !s.ended && s.current == p }) {
		s.refuseUntaken()
		return
	}
	if s.refusePaused(); g.unheeded() == s {
		s.refuseUnheeded()
	}
	if count, first := s.waiting(); count > 0 && !p.overstayed {
		s.spoil("it never took %s, starting with %s, in %v of virtual time (bubble.SetGrace allows more)%s",
			show.Count(count, "record"), first, g.Grace, g.whereabouts())
	}
	if p.overstayed {
		s.spoil("it has not %s, though its input has ended and %v of virtual time has passed (bubble.SetGrace allows more)%s",
			s.Ends, g.rt.Time().Sub(began), g.whereabouts())
	}
	if !p.expire() {
		p.overstayed = true
		g.cancel(p)
	}
}

// cancel is how Finish stops an instance, which nothing will start again.
func (g *Group) cancel(all ...*Instance) {
	g.Inside(func() {
		for _, p := range all {
			p.spared.Store(true)
			p.say(trace.Stopped, "is cancelled by Finish")
			p.cancel()
		}
	})
	g.Settle()
}

// cancelFirst ends the services without inputs or, if there are none, the fakes.
func (g *Group) cancelFirst(open []*Service, began time.Time) {
	first := slices.DeleteFunc(slices.Clone(open), func(s *Service) bool { return s.Fake || len(s.inputs) > 0 })
	if len(first) > 0 {
		g.awaitFakes()
	} else if first = slices.DeleteFunc(open, func(s *Service) bool { return !s.closing() }); len(first) == 0 {
		g.rt.Spoil("the services' inputs have not ended")
	}
	g.GiveBack()
	var running []*Instance
	for _, s := range first {
		if p := s.current; p != nil && !s.ended {
			g.await(p, func() bool { count, _ := s.waiting(); return count > 0 && s.running() })
			running = append(running, p)
		}
	}
	g.cancel(running...)
	for _, p := range running {
		s := p.service
		if g.await(p, func() bool { return !s.ended && s.current == p }) {
			continue
		}
		s.refusePaused()
		s.spoil("it has not returned, though Finish has cancelled it and %v of virtual time has passed (bubble.SetGrace allows more)%s",
			g.rt.Time().Sub(began), g.whereabouts())
	}
}

// await moves the clock while waits holds. It reports false if the instance, which may be
// nil, has done no work for the grace first.
func (g *Group) await(p *Instance, waits func() bool) bool {
	for since := g.rt.Time(); waits(); {
		if p != nil && p.lastWork().After(since) {
			since = p.lastWork()
		}
		if troubled := g.Troubled(); troubled.After(since) {
			since = troubled
		}
		left := later(since, g.Grace).Sub(g.rt.Time())
		if left <= 0 {
			return false
		}
		g.runWhile(left, waits)
	}
	return true
}

// awaitFakes lets time run, for at most the grace, while any fake has work for the services.
func (g *Group) awaitFakes() {
	busy := func() (busy bool) {
		for _, s := range g.services {
			if s.Busy != nil && s.running() && !busy {
				if fault := g.visit(func() { busy = s.Busy() }, 0, "Busy must answer at once"); fault != nil {
					s.Node.Blame("")
					g.Raise(*fault)
				}
			}
		}
		return busy
	}
	for limit := later(g.rt.Time(), g.Grace); g.rt.Time().Before(limit) && busy(); {
		g.runWhile(time.Second, busy)
	}
}

func (s *Service) pausedOutput() *Output {
	if i := slices.IndexFunc(s.outputs, func(o *Output) bool { return o.paused.Load() }); i >= 0 {
		return s.outputs[i]
	}
	return nil
}

func (s *Service) refuseUnheeded() {
	s.spoil("it has not %s, though its context was cancelled and %v of virtual time has passed%s", s.Ends, s.group.Grace, s.group.whereabouts())
}

func (s *Service) refusePaused() {
	if o := s.pausedOutput(); o != nil {
		s.spoil("its %s is paused, so it cannot end; call Resume before Finish, or end the test with Cancel", o.label)
	}
}

// refuseUntaken fails the step if the code has returned of its own accord and left input.
func (s *Service) refuseUntaken() {
	if p := s.current; p == nil || s.down || p.again.Load() || !p.gone.Load() || p.failed.Load() {
		return
	}
	if count, first := s.waiting(); count > 0 {
		s.spoil("it never took %s, starting with %s, because it had already %s", show.Count(count, "record"), first, s.Ends)
	}
}
