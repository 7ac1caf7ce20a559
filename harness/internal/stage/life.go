package stage

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/virtual"
)

// Form is what differs between the shapes of code that a stage can run.
type Form struct {
	// Cancellable code is given the context.
	Cancellable bool
	// Ends completes "it has ..." with how the code shows that it is done.
	Ends string
}

// life is one run of a stage's code, from Open to the end or a crash, without
// its records. Unless a method says otherwise, it needs the group's lock.
type life struct {
	group  *Group
	node   *flow.Node
	form   Form
	faults *Faults
	owner  member

	// Only the test's goroutine uses these.
	launched   bool
	overstayed bool // Finish had to cancel it
	released   bool // it was cancelled after it was done

	// Made in the bubble.
	ctx     context.Context
	cancel  context.CancelFunc
	fed     chan struct{} // the feeder has something new to look at
	changed chan struct{} // closed and replaced when writers have

	closing   bool // no more input will come
	halted    bool // no more is offered
	muted     bool // output is thrown away
	crashed   bool
	returned  bool
	gone      bool   // it returned before anything interrupted it
	ended     bool   // downstream has been told that nothing more will come
	abandoned bool   // the goroutines that serve it are to exit
	writing   int    // slow writes under way
	fault     func() // raises the first failure, until it has been called

	took, gave int
	workedAt   time.Time // from when the grace counts
}

func (l *life) open() {
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.fed, l.changed = make(chan struct{}, 1), make(chan struct{})
}

// parking is a context that stops a loop which asks it after a hang.
type parking struct {
	context.Context
	bubble *virtual.Bubble
}

func (c parking) Done() <-chan struct{} {
	c.bubble.ParkIfHung()
	return c.Context.Done()
}

func (c parking) Err() error {
	c.bubble.ParkIfHung()
	return c.Context.Err()
}

func (l *life) done() bool { return l.returned && l.writing == 0 }

// paused needs no lock on the test's goroutine, whose steps alone change it.
func (l *life) paused() bool { return l.faults.paused && !l.muted && !l.ended }

func (l *life) feed() {
	l.workedAt = time.Now()
	select {
	case l.fed <- struct{}{}:
	default:
	}
}

// give counts an output. Until there are as many as inputs, the code may be
// working off a queue of its own; any further ones may be a heartbeat without end.
func (l *life) give() {
	if l.gave++; l.gave <= l.took {
		l.workedAt = time.Now()
	}
}

func (l *life) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *life) closeInput() {
	l.closing = true
	l.feed()
}

// halt stops the input. A life that has ended is not muted, so that it is still
// caught if it emits.
func (l *life) halt(mute bool) {
	l.halted = true
	l.feed()
	if mute && (!l.ended || l.crashed) {
		l.muted = true
		l.announce()
	}
}

func (l *life) abandon() {
	l.abandoned = true
	l.halt(true)
	l.closeInput()
	l.announce()
}

func (l *life) fail(raise func()) {
	if l.fault == nil {
		l.fault = raise
	}
}

// exit takes how the code ended: with err, or else with what raise raises.
// As in Flink, an error from code that a crash has stopped is of no interest.
func (l *life) exit(err error, raise func()) {
	l.returned, l.gone = true, !l.halted
	switch {
	case raise != nil:
		l.fail(raise)
	case err == nil, l.crashed, l.ctx.Err() != nil && onlyCancelled(err):
	default:
		l.fail(func() { l.group.rt.Fail(err) })
	}
}

// onlyCancelled reports whether err is context.Canceled with no other error
// joined to it, such as that of a last flush.
func onlyCancelled(err error) bool {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) && slices.ContainsFunc(joined.Unwrap(), func(part error) bool { return !onlyCancelled(part) }) {
		return false
	}
	return errors.Is(err, context.Canceled)
}

// raiseFault is for the test's goroutine, without the lock.
func (l *life) raiseFault() {
	l.group.mu.Lock()
	raise := l.fault
	l.fault = nil
	l.group.mu.Unlock()
	if raise != nil {
		l.owner.blame()
		raise()
	}
}
