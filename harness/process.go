package harness

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/process"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
)

// Processed is the Stream of results from keyed functions, and a view of their
// state and timers.
type Processed[K comparable, S, O any] struct {
	stream[O]
	operator
	op *process.Operator[K, S, O]
}

// Process calls onRecord for each record and onTimer, which may be nil, for each
// timer that either sets. An error fails the test, naming the operator, key and
// record, or is returned by [Harness.Try].
func Process[K comparable, T, S, O any](in Keyed[K, T], onRecord func(*Context[K, S, O], T) error, onTimer func(*Context[K, S, O], Timer) error, opts ...OperatorOption) *Processed[K, S, O] {
	p := newProcessed(in.runtime().NewNode("process", 1, opts), onTimer)
	addInput(p, in, onRecord)
	if err := p.node.Add(p.op, required(onRecord == nil, "onRecord")); err != nil {
		p.node.Runtime.T.Helper()
		p.node.Refuse(err)
	}
	return p
}

// CoProcess is Process for two inputs that share each key's state and timers.
// Its watermark is the lesser of theirs.
func CoProcess[K comparable, L, R, S, O any](l Keyed[K, L], r Keyed[K, R], onLeft func(*Context[K, S, O], L) error, onRight func(*Context[K, S, O], R) error,
	onTimer func(*Context[K, S, O], Timer) error, opts ...OperatorOption,
) *Processed[K, S, O] {
	p := newProcessed(l.runtime().NewNode("coprocess", 1, opts), onTimer)
	addInput(p, l, onLeft)
	addInput(p, r, onRight)
	if err := p.node.Add(p.op, required(onLeft == nil, "onLeft"), required(onRight == nil, "onRight")); err != nil {
		p.node.Runtime.T.Helper()
		p.node.Refuse(err)
	}
	return p
}

// BroadcastProcess is Process with a second input, of rules, that reaches every
// subtask. Each keeps a map that onRule changes and that onRecord and onTimer,
// which may be nil, must only read. The rules input holds the watermark back as
// any other does, until it is idle or closed.
func BroadcastProcess[K comparable, T, R any, M ~map[N]V, N comparable, V, S, O any](in Keyed[K, T], rules Stream[R],
	onRecord func(c *Context[K, S, O], rules M, v T) error, onRule func(rules M, rule R) error,
	onTimer func(c *Context[K, S, O], rules M, t Timer) error, opts ...OperatorOption,
) *Processed[K, S, O] {
	var state *process.Broadcast[N, V]
	var timer func(*Context[K, S, O], Timer) error
	if onTimer != nil {
		timer = func(c *Context[K, S, O], t Timer) error {
			return state.Read(c.task.Subtask(), func(m map[N]V) error { return onTimer(c, m, t) })
		}
	}
	p := newProcessed(in.runtime().NewNode("broadcast", 1, opts), timer)
	addInput(p, in, func(c *Context[K, S, O], v T) error {
		return state.Read(c.task.Subtask(), func(m map[N]V) error { return onRecord(c, m, v) })
	})
	state = process.NewBroadcast(p.op, rules, func(m map[N]V, rule R) error { return onRule(m, rule) })
	if err := p.node.Add(p.op, required(onRecord == nil, "onRecord"), required(onRule == nil, "onRule")); err != nil {
		p.node.Runtime.T.Helper()
		p.node.Refuse(err)
	}
	return p
}

func newProcessed[K comparable, S, O any](n *flow.Node, onTimer func(*Context[K, S, O], Timer) error) *Processed[K, S, O] {
	op := process.New[K, S, O](n)
	if onTimer != nil {
		op.OnTimer = func(t *process.Task[K, S, O]) func(timers.Domain, int64) error {
			c := &Context[K, S, O]{t}
			return func(d timers.Domain, at int64) error { return onTimer(c, Timer{millis.Time(at), TimerKind(d)}) }
		}
	}
	return &Processed[K, S, O]{op.Out.Stream(), operatorOf(n), op}
}

func addInput[K comparable, T, S, O any](p *Processed[K, S, O], in Keyed[K, T], f func(*Context[K, S, O], T) error) {
	process.Input(p.op, in.stream, func(t *process.Task[K, S, O]) func(T) error {
		c := &Context[K, S, O]{t}
		return func(v T) error { return f(c, v) }
	})
}

// TimeToLive has a key's state expire once the clock is ttl past its last
// SetState. It is set-up, to be chained before the pipeline starts.
func (p *Processed[K, S, O]) TimeToLive(ttl time.Duration) *Processed[K, S, O] {
	ms, err := millis.Whole("the time to live", ttl, time.Millisecond)
	if err = cmp.Or(p.node.Unstarted("calling it"), err); err != nil {
		p.node.Runtime.T.Helper()
		p.node.Refuse(fmt.Errorf("TimeToLive: %w", err))
	}
	p.op.TimeToLive = ms
	return p
}

// RefreshOnRead has a function's read of the state renew it too. It follows TimeToLive.
func (p *Processed[K, S, O]) RefreshOnRead() *Processed[K, S, O] {
	err := p.node.Unstarted("calling it")
	if p.op.TimeToLive == 0 {
		err = errors.New("the state has no time to live; call TimeToLive first")
	}
	if err != nil {
		p.node.Runtime.T.Helper()
		p.node.Refuse(fmt.Errorf("RefreshOnRead: %w", err))
	}
	p.op.RefreshOnRead = true
	return p
}

// State returns a key's state, itself and not a deep copy, without renewing it.
func (p *Processed[K, S, O]) State(key K) (state S, ok bool) {
	p.node.Runtime.Inspect(func() { state, ok = p.op.State(key) })
	return state, ok
}

// SetState presets a key's state, to start a test in the middle of a story.
// It does not start the pipeline, so it can come before Elements run.
func (p *Processed[K, S, O]) SetState(key K, state S) {
	if err := p.op.Preset(key, state); err != nil {
		p.node.Runtime.T.Helper()
		p.node.Runtime.Report(err)
	}
}

// Keys lists the keys that have state, in the order first seen.
func (p *Processed[K, S, O]) Keys() (keys []K) {
	p.node.Runtime.Inspect(func() { keys = p.op.Keys() })
	return keys
}

// Timers lists the pending timers: event time first, each kind in the order of
// firing. None is pending after Finish, so look for leaks before it.
func (p *Processed[K, S, O]) Timers() (pending []PendingTimer[K]) {
	rt := p.node.Runtime
	rt.Inspect(func() {
		if rt.Finished() {
			return
		}
		for _, t := range p.op.Timers() {
			pending = append(pending, PendingTimer[K]{t.Key, millis.Time(t.At), TimerKind(t.Domain)})
		}
	})
	return pending
}
