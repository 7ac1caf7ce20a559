package service

import (
	"context"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

// search is what a group keeps under Explore. The group's lock guards it.
type search struct {
	memory *memory
	calm   bool // nothing more is varied
	called bool // nor is anything while the test waits for a call on the network
	varied bool // the run has left the test's own schedule
	harmed bool // by a delay, a fault or a kill of its own, or by an output that the test has set
	tidy   bool // the run is for a report, so its story is worth a change of timing
	drawn  bool // it is a plain run, for a picture
	// jostling is one in how many chances a goroutine takes to give way, or 0.
	jostling int64

	holds    []*hold
	instants []time.Time // the latest at which something happened
	backing  []string    // the goroutines that were given a fault
	debt
}

// What an interruption does, unless it is the time from now at which it strikes.
const (
	atOnce  = 1 + iota
	atRest  // the other goroutines go as far as they can first
	tooLate // the effect under way has got past its look at the context
)

func one(*rand.Rand) int64 { return 1 }

func (g *Group) joinSearch() {
	e := g.rt.Explorer
	if e == nil {
		return
	}
	g.memory = e.Host(func() any { return &memory{idle: map[string]bool{}} }).(*memory)
	if !e.Bare() {
		g.explorer, g.tidy = e, e.Tidy()
		g.jostling = g.pick(schedule.Site{Node: -1, What: "jostle"}, func(r *rand.Rand) int64 { return 1 << r.IntN(3) })
	}
}

// pick asks Explore what happens at a site. It returns 0, as in a plain run, or what draw gave.
func (g *Group) pick(site schedule.Site, draw func(*rand.Rand) int64) int64 {
	if g.explorer == nil || !g.explorer.Varies(site.Kind) {
		return 0
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calm || g.called {
		return 0
	}
	choice := g.explorer.Pick(site, draw)
	g.varied = g.varied || choice != 0
	g.harmed = g.harmed || choice != 0 && site.Kind != schedule.Timing && site.Kind != schedule.Restart
	return choice
}

// exposed reports whether Explore may make trouble for the instance.
func (p *Instance) exposed() bool {
	return p.group.explorer != nil && !p.service.Fake && !p.Dead() && !p.returned.Load() && !p.spared.Load()
}

func (p *Instance) pick(kind schedule.Trouble, e *Effect, after bool, draw func(*rand.Rand) int64) int64 {
	if !p.exposed() {
		return 0
	}
	return p.group.pick(schedule.Site{Kind: kind, Node: p.service.Node.ID, What: e.Kind, After: after}, draw)
}

// departed reports whether the run differs from the test as it is written.
func (g *Group) departed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.varied || g.explorer != nil && g.explorer.Moved()
}

// jostle may let other goroutines run first, since Go seldom does that by itself.
func (g *Group) jostle() {
	if g.jostling > 0 && rand.Int64N(g.jostling+1) == 0 {
		runtime.Gosched()
	}
}

// Delivered implements flow.Guest. In a plain run the bubble has a turn after each of the
// test's steps. Explore may give it one sooner, or put it off so that two steps are one burst.
func (g *Group) Delivered(last bool) {
	if !g.fed || g.rt.Restart.Inserted || g.explorer == nil && !g.rt.Transcribes() {
		return
	}
	site, text := schedule.Site{Node: -1, What: "join", After: last}, "the services act on the records so far, before the rest of the step"
	if last {
		text = "the next step follows at once, in the same burst"
	}
	flip := !g.rt.Transcribes() && (last || g.rt.Races()) && g.pick(site, one) != 0
	if flip {
		g.publishStory()
		g.explorer.Tell(flow.Text(text), true)
	}
	if last != flip || g.rt.Transcribes() {
		g.turn()
		g.pass()
	}
}

// Advancing implements flow.Guest. Explore may strike at any moment of the Advance.
func (g *Group) Advancing(d time.Duration) {
	if g.explorer == nil || d <= time.Millisecond {
		return
	}
	e, within := &Effect{Kind: "advance"}, func(r *rand.Rand) int64 {
		return int64(time.Millisecond + time.Duration(r.Int64N(int64(d))).Truncate(time.Millisecond))
	}
	for _, s := range g.services {
		for _, kind := range [...]schedule.Trouble{schedule.Restart, schedule.Crash} {
			if p := s.current; p != nil {
				if after := p.pick(kind, e, false, within); after != 0 {
					g.Inside(func() { p.strikeAfter(kind, after) })
				}
			}
		}
	}
}

// mayInterrupt lets Explore kill or cancel the instance after an effect.
func (p *Instance) mayInterrupt(e *Effect) {
	p.mayStrike(schedule.Crash, e, true)
	p.mayStrike(schedule.Restart, e, true)
}

// mayStrike lets Explore kill or cancel the instance at an effect, and returns how it did.
func (p *Instance) mayStrike(kind schedule.Trouble, e *Effect, after bool) (how int64) {
	kills := kind == schedule.Crash
	how = p.pick(kind, e, after, func(r *rand.Rand) int64 {
		switch {
		case after && r.IntN(4) == 0:
			return int64(p.group.drawTime(r, p.started, briefly))
		case kills:
			return 1 + r.Int64N(atRest)
		}
		return 1 + r.Int64N(tooLate)
	})
	switch {
	case how == 0:
	case how > tooLate:
		p.strikeAfter(kind, how)
	case how == tooLate && !after:
		p.strike(kind, " while it ", e)
	case how != atRest:
		p.strike(kind, when(after), e)
	case kills:
		p.group.wait(&hold{rank: 1, over: p.over})
		p.strike(kind, when(after), e)
	default:
		p.strike(kind, when(after), e)
		p.group.wait(&hold{rank: 1, over: p.over})
	}
	return how
}

func when(after bool) string {
	if after {
		return " after it "
	}
	return " before it "
}

func (p *Instance) strikeAfter(kind schedule.Trouble, d int64) {
	time.AfterFunc(time.Duration(d), func() { p.strike(kind, "", nil) })
}

// strike kills or cancels the instance for Explore, which then starts another.
func (p *Instance) strike(kind schedule.Trouble, occasion string, e *Effect) {
	g, allowed := p.group, false
	g.locked(func() {
		if allowed = !g.calm && p.exposed() && (kind == schedule.Crash || !p.stopped.Load()); allowed {
			p.stopped.Store(true)
			g.owe(time.Now(), 0)
		}
	})
	switch {
	case !allowed:
	case kind == schedule.Crash:
		p.again.Store(true)
		p.tell(event{kind: trace.Killed, moved: true, text: "is killed" + occasion, effect: e})
		p.die(true)
	default:
		p.tell(event{kind: trace.Stopped, moved: true, text: "is cancelled" + occasion, effect: e})
		p.stop()
		time.AfterFunc(heedsWithin, p.closeIfDeaf)
	}
}

// closeIfDeaf closes the inputs of a cancelled instance that has had the time to return.
func (p *Instance) closeIfDeaf() {
	if left := time.Until(p.group.Troubled().Add(heedsWithin)); left > 0 && !p.Dead() {
		time.AfterFunc(left, p.closeIfDeaf)
		return
	}
	p.closeInputs()
}

// mayHold lets Explore hold the caller up, for a time or until the other goroutines rest,
// and reports whether it did.
func (p *Instance) mayHold(e *Effect, after bool) bool {
	h := p.pickHold(e, after, func(r *rand.Rand) time.Duration { return p.group.drawDelay(r, p.started, e.Deadline) })
	if h == nil {
		return false
	}
	if e.Context != nil && !after {
		h.abort = e.Context.Done()
	}
	if h.time > briefly {
		p.stalled.Store(true)
	}
	p.tell(event{kind: trace.Held, moved: true, text: h.String() + when(after), effect: e})
	p.group.wait(h)
	return true
}

// Linger lets Explore hold up a goroutine of a member, until ctx ends at the latest.
func (g *Group) Linger(ctx context.Context, n *flow.Node, e *Effect) {
	if h := g.pickHold(schedule.Site{Node: n.ID, What: e.Kind}, func(r *rand.Rand) time.Duration { return g.drawDelay(r, time.Now(), time.Time{}) }); h != nil {
		h.abort = ctx.Done()
		g.tell(event{kind: trace.Held, moved: true, text: h.String() + when(false), effect: e, node: n})
		g.wait(h)
	}
}

// pickHold returns the hold that Explore wants at a site, or nil.
func (g *Group) pickHold(site schedule.Site, draw func(*rand.Rand) time.Duration) *hold {
	delay, timing := site, site
	delay.Kind, timing.Kind = schedule.Delay, schedule.Timing
	if d := g.pick(delay, func(r *rand.Rand) int64 { return int64(draw(r)) }); d != 0 {
		return &hold{time: time.Duration(d)}
	}
	if rank := g.pick(timing, func(r *rand.Rand) int64 { return 1 + r.Int64N(3) }); rank != 0 {
		return &hold{rank: rank}
	}
	return nil
}

func (p *Instance) pickHold(e *Effect, after bool, draw func(*rand.Rand) time.Duration) (h *hold) {
	if p.group.jostle(); p.exposed() {
		if h = p.group.pickHold(schedule.Site{Node: p.service.Node.ID, What: e.Kind, After: after}, draw); h != nil {
			h.over = p.over
		}
	}
	return h
}

// pace lets Explore put a gap before a delivery, or for a nil record before the end of
// the input. It reports whether it did, after which the feed has to look again.
func (f *feed) pace(r Receipt, record any) bool {
	p, g := f.p, f.p.group
	if g.explorer == nil || f.paced == r || p.halted.Load() {
		return false
	}
	f.paced = r
	e := &Effect{Kind: "record " + f.name, Describe: func() string { return brief(record) }}
	if record == nil {
		e = &Effect{Kind: "end " + f.name, Describe: func() string { return "the end of its input" + f.origin() }}
	}
	h := p.pickHold(e, false, func(r *rand.Rand) time.Duration { return g.drawTime(r, p.started, time.Minute) })
	if h == nil {
		return false
	}
	rest := " only once it has come to rest"
	if h.time > 0 {
		rest = " " + h.time.String() + " late"
	}
	p.tell(event{kind: trace.Held, moved: true, text: "gets ", effect: e, rest: rest})
	h.input, h.gap = true, gap{in: f.Input, number: r.number}
	g.wait(h)
	return true
}

// mayReceiveLate lets Explore have the first sender on a channel find no receiver ready.
// The receiver then runs on first, and sees the record before any later change to it.
func (w *writer) mayReceiveLate() {
	p := w.p
	if e := (&Effect{Kind: "receive " + w.name}); !w.flat && p.pick(schedule.Timing, e, false, one) != 0 {
		p.group.wait(&hold{rank: 1, over: p.over, late: true})
	}
}
