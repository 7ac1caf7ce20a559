package service

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/border"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/virtual"
)

// Instance is one run of a service's code.
type Instance struct {
	service *Service
	group   *Group
	number  int // among those of its service, from 1

	// Made in the bubble, when it is launched.
	feeds   []*feed   // one for each input
	writers []*writer // one for each output
	ctx     context.Context
	cancel  context.CancelFunc
	over    chan struct{} // closed when it is killed or has returned
	setOver func()
	labels  any // those of its goroutines
	started time.Time
	family  virtual.Family

	dead      atomic.Bool // its effects fail
	killed    atomic.Bool
	returned  atomic.Bool
	gone      atomic.Bool // it returned before anything interrupted it
	failed    atomic.Bool
	panicked  atomic.Bool
	stopped   atomic.Bool // Explore has cancelled or killed it
	graceful  atomic.Bool // it has exited cleanly, so it answers for what it has left
	again     atomic.Bool // Explore has ended it, so another is to follow
	excused   atomic.Bool // an error that it returns is Explore's doing
	dependent atomic.Bool // so is one that follows any trouble
	stalled   atomic.Bool // and one that follows a long delay of an effect, on which it may give up
	spared    atomic.Bool // Explore leaves it alone, since nothing would start it again
	halted    atomic.Bool // no more input is offered
	muted     atomic.Bool // output is thrown away
	ended     atomic.Bool // downstream has been told that nothing more will come
	abandoned atomic.Bool // the goroutines that serve it are to exit
	acks      atomic.Int64
	offers    atomic.Int64 // in a run that is drawn, the feeds that have a record on offer
	drains    atomic.Bool  // in such a run, it writes on a channel
	refused   atomic.Int64 // effects tried after its death
	faultedAt atomic.Int64 // when it had its first fault, or 0
	workedAt  atomic.Int64 // from when the grace counts

	// Only the test's goroutine uses these.
	overstayed bool // Finish had to cancel it
	released   bool // it was cancelled after it was done
	seenTook   int64
	seenGave   int64
}

// launch starts an instance, and lets it run until it waits.
func (s *Service) launch() {
	g := s.group
	s.launches++
	p := &Instance{service: s, group: g, number: s.launches}
	s.current, s.due = p, false
	g.Inside(func() { p.family = virtual.Found(g.crashNote(), p.run) })
	g.lookAtRest()
}

func (p *Instance) run() {
	g, s := p.group, p.service
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.over, p.started, p.labels = make(chan struct{}), time.Now(), border.Labels()
	p.setOver = sync.OnceFunc(func() { close(p.over) })
	for _, in := range s.inputs {
		p.feeds = append(p.feeds, &feed{Input: in, p: p, c: in.channel.Make(), signal: make(chan struct{}, 1)})
	}
	for _, o := range s.outputs {
		p.writers = append(p.writers, &writer{Output: o, p: p})
	}
	g.locked(func() {
		if g.instances = append(g.instances, p); g.effects == nil {
			g.effects = make(chan struct{}, 1)
		}
	})
	if p.number > 1 {
		p.say(trace.Started, "starts again")
	} else if g.rt.Trace != nil {
		p.say(trace.Started, "starts")
	}
	for _, f := range p.feeds {
		go f.run()
	}
	var err error
	g.Go(func() {
		start := &Effect{Kind: "start", Describe: func() string { return "starts" }}
		if p.mayInterrupt(start); p.number > 1 {
			p.mayHold(start, true) // the time that it was down
			p.backOff()
		}
		err = s.code(parking{p.ctx, g}, p)
	}, func(fault *Fault) { p.exit(err, fault) })
}

// Group returns the group that the instance runs in.
func (p *Instance) Group() *Group { return p.group }

// Dead reports whether the instance has been killed or has exited, so that its effects fail.
func (p *Instance) Dead() bool { return p.dead.Load() }

func (p *Instance) took() (took int64) {
	for _, f := range p.feeds {
		took += f.took()
	}
	return took
}

// tally notes the work done since the last turn. Until there are as many outputs as
// inputs, the code may be working off a queue of its own; any further ones may be a
// heartbeat without end.
func (p *Instance) tally() {
	var took, gave, retook int64
	for _, f := range p.feeds {
		took, retook = took+f.took(), retook+f.retook.Load()
	}
	for _, w := range p.writers {
		w.locked(func() { gave += w.gave })
	}
	if gave > p.seenGave && p.seenGave < took-retook {
		p.workedAt.Store(p.group.bubble.Now().UnixNano())
	}
	p.service.Node.Took += int(took - p.seenTook)
	p.seenTook, p.seenGave = took, gave
}

// lastWork is the latest time at which the instance did something that renews the grace.
func (p *Instance) lastWork() time.Time {
	at := p.workedAt.Load()
	for _, f := range p.feeds {
		at = max(at, f.tookAt.Load())
	}
	return time.Unix(0, max(at, p.started.UnixNano()))
}

func (p *Instance) done() bool { return p.returned.Load() && !p.service.writing() }

// The methods below are for the bubble's goroutines.

func (p *Instance) announce() {
	for _, w := range p.writers {
		w.announce()
	}
}

func (p *Instance) closeInputs() {
	for _, f := range p.feeds {
		f.forced.Store(true)
	}
	p.halt(false)
}

// halt stops the input. An instance that has ended is not muted, so that it is still
// caught if it emits.
func (p *Instance) halt(mute bool) {
	p.halted.Store(true)
	for _, f := range p.feeds {
		f.withdraw()
	}
	if mute && !p.ended.Load() {
		p.muted.Store(true)
		p.announce()
	}
}

// stop cancels the context. Deaf code has its input closed, and what it then emits is
// lost, since a cancellation would not have caused it.
func (p *Instance) stop() {
	if p.service.Deaf {
		p.halt(true)
		p.closeInputs()
	}
	p.cancel()
}

func (p *Instance) abandon() {
	p.abandoned.Store(true)
	p.closeInputs()
	p.halt(true)
	for _, w := range p.writers {
		w.rouse()
	}
}

// die ends the instance as the end of its process would. From here on its effects fail,
// and its context is cancelled only so that its goroutines can go away.
func (p *Instance) die(killed bool) {
	if killed {
		p.killed.Store(true)
	}
	p.dead.Store(true)
	p.setOver()
	p.announce()
	p.halt(false)
	if network := p.group.Network(nil); network != nil {
		network.End(p, killed)
	}
	p.stop()
	p.group.Wake()
}

// exit takes how the code ended: with err, or else with a fault. As in Flink, what code
// does after it was killed is of no interest.
func (p *Instance) exit(err error, fault *Fault) {
	if p.killed.Load() {
		p.returned.Store(true)
		return
	}
	if fault != nil && errors.Is(fault.err, ErrFault) {
		err, fault = fault.err, nil // panicking with the error is one way to return it
	}
	if p.ctx.Err() != nil && onlyCancelled(err) {
		err = nil
	}
	p.gone.Store(!p.halted.Load())
	again := fault == nil && p.judge(err)
	text := "returns"
	if fault != nil {
		p.panicked.Store(true)
		p.fail(*fault)
		text = "panics"
	} else if err != nil {
		if text += " the error " + strconv.Quote(firstLine(err)); !again {
			p.fail(Fault{err: err})
		}
	}
	p.say(trace.Returned, text)
	p.again.Store(again)
	p.returned.Store(true)
	if p.setOver(); again || !p.service.Stage {
		p.die(false)
	}
}

// judge follows a return with err, and reports whether that is Explore's doing, so that another
// instance is to follow. After Explore's cancellation any error is a way to exit. Code that
// returns none, and has had no other trouble, answers for the goroutines that it leaves.
func (p *Instance) judge(err error) (again bool) {
	g, s := p.group, p.service
	g.mu.Lock()
	defer g.mu.Unlock()
	stopped, dependent := p.stopped.Load(), p.dependent.Load()
	excused := err != nil && (stopped || p.excused.Load()) || stopped && (g.harmed || dependent)
	if err != nil && !excused && (dependent || p.stalled.Load()) && g.slowed() && s.relapses < maxRelapses {
		s.relapses++
		return true
	}
	s.relapses = 0
	p.graceful.Store(!excused && err == nil && (stopped || !s.Stage))
	return excused || stopped
}

// onlyCancelled reports whether err is context.Canceled with no other error joined to it,
// such as that of a last flush.
func onlyCancelled(err error) bool {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) && slices.ContainsFunc(joined.Unwrap(), func(part error) bool { return !onlyCancelled(part) }) {
		return false
	}
	return errors.Is(err, context.Canceled)
}
