package service

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"testing/synctest"
	"time"

	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/show"
)

// A burst is what an instance writes without taking input or letting time pass. Both
// limits are on top of the number of records that it has taken.
const (
	// maxBurst is where a burst counts as a loop without end.
	maxBurst = 2_000_000
	// lastBurst is where it is no longer progress, once the input has closed. Code
	// that goes on reading would fill the memory with batches before maxBurst.
	lastBurst = 10_000
)

// Receiver takes a record from a channel, unless wake, which may be nil, is closed first. Then the record is nil.
type Receiver = func(wake <-chan struct{}) (record any, open bool)

// writer is an output as one instance has it. Its methods are for the bubble's goroutines.
type writer struct {
	*Output
	p    *Instance
	once sync.Once
	c    any
	// bare says that Drain is in a receive without a select, which only a record can end.
	bare bool

	// The output's lock guards these.
	gave      int64
	useful    int64 // those of them that count as progress
	burst     int64
	burstAt   time.Time
	burstTook int64
}

func (o *Output) of(p *Instance) *writer {
	p.mustBelongTo(o.service)
	return p.writers[o.index]
}

// Write returns when the record is written, or with why it was not. It takes a copy of
// what the record points to, so the caller may reuse that.
func (o *Output) Write(ctx context.Context, p *Instance, record any) error {
	return o.of(p).write(ctx, record, false)
}

// Emit is Write for code that cannot hear of an error, which therefore fails the
// pipeline. It reports whether more output is wanted.
func (o *Output) Emit(p *Instance, record any) bool {
	w := o.of(p)
	w.check(record, w.write(context.Background(), record, true))
	return !p.muted.Load() && !p.Dead()
}

func (w *writer) write(ctx context.Context, record any, certain bool) error {
	p := w.p
	if err := p.mustBeInside("emitted"); err != nil {
		return err
	}
	if !w.flat {
		p.group.rt.Copy(record, record)
	}
	for ctx.Err() == nil {
		paused, changed := w.gate()
		if !paused {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	switch {
	case p.Dead():
		w.tooLate(record, ctx.Err() == nil)
		return p.Refuse()
	case !p.group.watched && ctx.Err() == nil:
		return w.accept(ctx, record, false)
	}
	return p.Perform(w.effect(ctx, record, certain), func() error { return w.accept(ctx, record, false) })
}

func (w *writer) effect(ctx context.Context, record any, certain bool) *Effect {
	deadline, _ := ctx.Deadline()
	return &Effect{Kind: w.kind, Context: ctx, Deadline: deadline, story: trace.Wrote, certain: certain, Describe: func() string {
		if w.service.Stage {
			return "writes " + brief(record)
		}
		return "writes " + brief(record) + " to " + strconv.Quote(w.name)
	}}
}

// Chan returns the channel on which p writes, which build makes the first time.
func (o *Output) Chan(p *Instance, build func() (c any, receive Receiver)) any {
	w := o.of(p)
	w.once.Do(func() {
		var receive Receiver
		w.c, receive = build()
		go o.Drain(p, receive)
	})
	return w.c
}

// Drain writes what comes on a channel until that is closed. While the output is paused it does
// not receive, so the sender blocks.
//
// A sender cannot hear of an error, and goes on as soon as its record is received. So a
// record counts as written from then on, whatever becomes of the instance.
func (o *Output) Drain(p *Instance, receive Receiver) {
	w := o.of(p)
	p.drains.Store(p.group.drawn)
	for w.mayReceiveLate(); ; {
		paused, changed := w.gate()
		if p.abandoned.Load() {
			return
		}
		if paused {
			<-changed
		}
		for !isClosed(changed) {
			switch record, open, dead := w.next(receive, changed); {
			case !open:
				return
			case record == nil:
			case dead:
				w.tooLate(record, true)
				_ = p.Refuse()
			default:
				w.received(record)
			}
		}
	}
}

// next receives a record, and reports whether the instance was dead when it was sent. A stage
// that is not explored dies only between turns, so on its own channel it saves the cost of a select.
func (w *writer) next(receive Receiver, changed <-chan struct{}) (record any, open, dead bool) {
	if w.c == nil || !w.service.Stage || w.p.group.explorer != nil {
		dead = w.p.Dead()
		record, open = receive(changed)
		return record, open, dead
	}
	w.bare = true
	if record, open = receive(nil); !w.bare {
		record = nil
	}
	w.bare = false
	return record, open, w.p.Dead()
}

// rouse has Drain look at the output again, if need be by sending it a record to throw away.
// It is for the goroutine that starts a turn, and first lets all others come to rest.
func (w *writer) rouse() {
	w.announce()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bare {
		w.bare = false
		c := reflect.ValueOf(w.c)
		c.TrySend(reflect.Zero(c.Type().Elem()))
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (w *writer) received(record any) {
	p := w.p
	if !w.flat {
		original := record
		record = p.group.rt.Clone(original)
		w.locked(func() { w.sent = append(w.sent, sent{original, record}) })
	}
	err := w.accept(context.Background(), record, true)
	if w.check(record, err); err == nil && p.group.watched {
		e := w.effect(context.Background(), record, true)
		e.received = true
		p.tell(event{kind: trace.Wrote, effect: e})
		p.after(e)
	}
}

func (w *writer) check(record any, err error) {
	if err != nil && !w.p.killed.Load() && !w.p.again.Load() {
		w.p.fail(Fault{err: fmt.Errorf("writing %s: %w", brief(record), err)})
	}
}

func (w *writer) gate() (paused bool, changed <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return w.paused.Load() && !w.p.muted.Load() && !w.p.ended.Load() && !w.p.Dead(), w.changed
}

// tooLate notes a write by an instance that has exited. In a program it would never have
// happened. That fails the test if it was meant, and comes once the output has ended.
func (w *writer) tooLate(record any, meant bool) {
	p := w.p
	if p.killed.Load() || p.again.Load() {
		return
	}
	if p.ended.Load() && meant {
		p.fail(mistake("it emitted %s at %s, after it had %s, when a program would have exited and lost the record; flush, and wait for its goroutines and timers, before that",
			brief(record), show.Time(time.Now()), w.service.Ends))
		p.group.Wake()
	}
	w.locked(func() { w.lost = cmp.Or(w.lost, record) })
}

// accept adds a record to the output. If it was received on a channel, it lands even if
// its writer dies while it is on its way.
func (w *writer) accept(ctx context.Context, record any, received bool) (err error) {
	p := w.p
	p.group.bubble.ParkIfHung()
	w.mu.Lock()
	now := time.Now()
	if !w.count(now) {
		w.ready = nil
		w.mu.Unlock()
		p.fail(mistake("it has emitted over %d records without taking input or letting time pass; look for a loop that never ends, such as one that goes on reading a closed channel", maxBurst))
		p.group.Wake()
		select {}
	}
	defer p.group.Wake()
	if muted := p.muted.Load(); muted || p.ended.Load() {
		if w.mu.Unlock(); !muted {
			w.tooLate(record, true)
		}
		return nil
	}
	defer w.mu.Unlock()
	if w.writes++; len(w.failing) > 0 {
		err = w.failing[w.writes]
		delete(w.failing, w.writes)
	}
	if w.delay > 0 {
		if cut := w.linger(ctx, received); cut != nil {
			return cut
		}
		now = time.Now()
	}
	if err == nil && !p.muted.Load() {
		w.add(record, now.UnixNano())
	}
	return err
}

// linger takes the time of one slow write, after those before it, or says what cut it
// short. It gives up the lock meanwhile.
func (w *writer) linger(ctx context.Context, received bool) error {
	if w.lingering.Add(1) == 1 {
		w.freeAt = time.Now()
	}
	w.freeAt = w.freeAt.Add(w.delay)
	timer := time.NewTimer(time.Until(w.freeAt))
	w.mu.Unlock()
	defer w.lingering.Add(-1)
	defer w.mu.Lock()
	for over := w.p.over; ; over = nil {
		select {
		case <-timer.C:
			if received || !w.p.Dead() {
				return nil
			}
			return ErrKilled
		case <-ctx.Done():
			return ctx.Err()
		case <-over:
			if w.p.Dead() && (!received || w.service.Stage) {
				return ErrKilled
			}
		}
	}
}

// count counts a write, and reports whether it is within maxBurst. It needs the lock.
func (w *writer) count(now time.Time) bool {
	w.gave++
	if w.burst++; !now.Equal(w.burstAt) {
		w.burst, w.burstAt = 1, now
	}
	if w.burst > lastBurst {
		if took := w.p.took(); took != w.burstTook {
			w.burst, w.burstTook = 1, took
		}
	}
	if w.burst <= w.burstTook+lastBurst || !w.service.closing() && !w.p.halted.Load() {
		w.useful++
	}
	return w.burst <= w.burstTook+maxBurst
}
