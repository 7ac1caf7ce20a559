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
	ErrKilled  = errors.New("the service has been killed or has returned")
	ErrFault   = flow.ErrFault
	ErrAborted = errors.New("the effect was given up while Explore held it")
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
	// Abort, if not nil, ends a delay early. Deadline, if not zero, is when it will.
	Abort    <-chan struct{}
	Deadline time.Time
	// Excuses says that a delay excuses the instance, as a fault does.
	Excuses bool

	story    trace.Kind
	ctx      context.Context // if not nil, the effect is refused once it has ended
	certain  bool            // its caller cannot hear of an error
	ends     bool            // it is the end of a queue
	received bool            // it is a write on a channel
	callers  []uintptr
}

// Perform makes an effect by calling do, or returns an error and does not. Around it,
// Explore may cancel the instance, hold it up, kill it or fail the effect.
func (p *Instance) Perform(e Effect, do func() error) error {
	switch {
	case p.Dead():
		return p.refuse()
	case e.ctx != nil && e.ctx.Err() != nil && !p.group.watched:
		return e.ctx.Err()
	case !p.group.watched:
		return do()
	}
	return p.perform(e, do)
}

func (p *Instance) perform(e Effect, do func() error) error {
	e.callers = make([]uintptr, 12)
	e.callers = e.callers[:runtime.Callers(3, e.callers)]
	if e.ctx != nil {
		e.Abort = e.ctx.Done()
		e.Deadline, _ = e.ctx.Deadline()
	}
	err := p.before(&e)
	if err == nil {
		err = do()
	}
	switch {
	case err == nil:
		p.tell(cmp.Or(e.story, trace.Did), false, "%s", &e)
	case p.Dead():
		if !p.killed.Load() {
			p.tell(trace.Failed, false, "has exited before it %s", &e)
		}
		return err
	default:
		p.tell(trace.Failed, errors.Is(err, ErrFault), "gets an error as it %s: "+escaped(err), &e)
	}
	p.after(&e)
	return err
}

// before returns why the effect is not to happen, if that is so.
func (p *Instance) before(e *Effect) error {
	if e.ctx != nil && e.ctx.Err() != nil {
		return p.cutShort(e, false)
	}
	if p.mayStop(e, false) == tooLate {
		e.ctx, e.Abort = nil, nil
	}
	held, aborted := p.mayHold(e, false)
	p.mayKill(e, false)
	switch {
	case p.Dead(), held && p.returned.Load():
		return ErrKilled
	case e.ctx != nil && e.ctx.Err() != nil:
		return p.cutShort(e, held)
	case aborted:
		p.Excuse()
		return ErrAborted
	case !e.certain && p.faulting() < faultsFor && p.pick(schedule.Fault, e, false, one) != 0:
		p.faulted()
		return ErrFault
	}
	return nil
}

// cutShort returns the error of an effect whose context has ended, perhaps through Explore's doing.
func (p *Instance) cutShort(e *Effect, held bool) error {
	if held || p.stopped.Load() {
		p.Excuse()
	}
	return e.ctx.Err()
}

// after lets Explore strike between an effect and the code that follows it.
func (p *Instance) after(e *Effect) {
	p.mayInterrupt(e, true)
	p.mayHold(e, true)
}

// refuse is the answer to an effect of a dead instance. Go cannot kill a goroutine, so
// one that tries again and again is blocked for good.
func (p *Instance) refuse() error {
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
	return p.Perform(Effect{Kind: "effect " + name, Describe: func() string { return fmt.Sprintf("does %q", name) }}, func() error {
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
