package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/site"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/timeline"
)

// The errors of an effect that has not happened.
var (
	ErrKilled = errors.New("the service has been killed or has returned")
	ErrFault  = flow.ErrFault
)

// maxRefused is how many effects, beyond its records, a dead instance may try before
// that counts as a retry loop without end.
const maxRefused = 1000

// Effect is something that an instance does to the world.
type Effect struct {
	// Kind is the same for effects that are to share one part of the search's budget.
	Kind string
	// Describe says what the instance does, in the present tense. It is called late or never.
	Describe func() string
	// Context, if not nil, has the effect refused once it has ended, which also cuts a delay
	// short. Deadline, if not zero, is when it will end.
	Context  context.Context
	Deadline time.Time

	story    trace.Kind
	certain  bool // its caller cannot hear of an error
	ends     bool // it is the end of a queue
	received bool // it is a write on a channel
	callers  []uintptr
}

func (e *Effect) cancelled() bool { return e.Context != nil && e.Context.Err() != nil }

// Perform makes an effect by calling do, or returns an error and does not. Around it,
// Explore may cancel the instance, hold it up, kill it or fail the effect.
func (p *Instance) Perform(e *Effect, do func() error) error {
	if p.Dead() {
		return p.Refuse()
	}
	if p.group.watched {
		e.callers = make([]uintptr, 12)
		e.callers = e.callers[:runtime.Callers(2, e.callers)]
	}
	err := p.before(e)
	if err == nil {
		err = do()
	}
	switch {
	case err == nil:
		p.tell(event{kind: cmp.Or(e.story, trace.Did), effect: e})
	case p.killed.Load():
	case p.Dead():
		p.tell(event{kind: trace.Failed, text: "has exited before it ", effect: e})
	default:
		p.tell(event{kind: trace.Failed, moved: errors.Is(err, ErrFault), text: "gets an error as it ", effect: e, rest: ": " + firstLine(err)})
	}
	if err == nil || !p.Dead() {
		p.after(e)
	}
	return err
}

// before returns why the effect is not to happen, if that is so.
func (p *Instance) before(e *Effect) error {
	held := false
	if !e.cancelled() {
		if p.mayStrike(schedule.Restart, e, false) == tooLate {
			e.Context = nil
		}
		held = p.mayHold(e, false)
		p.mayStrike(schedule.Crash, e, false)
	}
	switch {
	case p.Dead(), held && p.returned.Load():
		return ErrKilled
	case e.cancelled():
		if held {
			p.excused.Store(true)
		}
		return e.Context.Err()
	case !e.certain && p.faulting() < faultsFor && p.pick(schedule.Fault, e, false, one) != 0:
		p.faulted()
		return ErrFault
	}
	return nil
}

// after lets Explore strike between an effect and the code that follows it.
func (p *Instance) after(e *Effect) {
	p.mayInterrupt(e)
	p.mayHold(e, true)
}

// Refuse is the answer to an effect of a dead instance. Go cannot kill a goroutine, so
// one that tries again and again is blocked for good.
func (p *Instance) Refuse() error {
	if n := p.refused.Add(1); n > maxRefused && n > maxRefused+4*p.took() {
		select {}
	}
	return ErrKilled
}

// mustBeInside fails the instance if its caller is outside the bubble.
func (p *Instance) mustBeInside(did string) error {
	if timeline.InBubble() {
		return nil
	}
	err := site.Locate(fmt.Errorf("it %s from outside the bubble; call what makes it do that with bubble.Do", did))
	p.fail(Fault{err: err, mistake: true})
	return err
}

// Effect is Perform for a change to one of the user's own fakes. These run one at a time.
func (p *Instance) Effect(name string, do func()) error {
	if do == nil {
		panic("bubble: Effect: the function is nil; pass the change to make")
	}
	if err := p.mustBeInside("called Effect"); err != nil {
		return err
	}
	return p.Perform(&Effect{Kind: "effect " + name, Describe: func() string { return fmt.Sprintf("does %q", name) }}, func() error {
		return p.alone(do)
	})
}

// alone takes a lock that does not stop virtual time, unless its caller holds it.
func (p *Instance) alone(do func()) error {
	g := p.group
	select {
	case g.effects <- struct{}{}:
	default:
		if site.Calls(effectFunc) {
			do()
			return nil
		}
		g.effects <- struct{}{}
	}
	defer func() { <-g.effects }()
	if p.Dead() {
		return ErrKilled
	}
	effecting(do)
	return nil
}

const effectFunc = "github.com/streamtest/streamtest/harness/internal/service.effecting"

// effecting marks the stack of a goroutine that is within an effect.
func effecting(do func()) { do() }
