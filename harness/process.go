package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/operator/process"
	"github.com/streamtest/streamtest/harness/internal/timers"
)

// Processed is the Stream of results from keyed functions, and a view of their
// state and timers.
type Processed[K comparable, S, O any] struct {
	stream[O]
	operator
	op *process.Operator
}

// Process calls onRecord for each record and onTimer, which may be nil, for each
// timer that either sets. An error fails the test, naming the operator, key and
// record, or is returned by [Harness.Try].
func Process[K comparable, T, S, O any](in Keyed[K, T], onRecord func(*Context[K, S, O], T) error, onTimer func(*Context[K, S, O], Timer) error, opts ...OperatorOption) *Processed[K, S, O] {
	n := newNode(in.stream.Source(), "process", opts)
	n.Require("onRecord", onRecord == nil)
	p, c := newProcessed(n, onTimer, in.stream)
	p.op.Records[0] = func(v any) error { return onRecord(c, *v.(*T)) }
	n.Add(p.op)
	n.Test().Helper()
	n.Refuse()
	return p
}

// CoProcess is Process for two inputs that share each key's state and timers.
// Its watermark is the lesser of theirs.
func CoProcess[K comparable, L, R, S, O any](l Keyed[K, L], r Keyed[K, R], onLeft func(*Context[K, S, O], L) error, onRight func(*Context[K, S, O], R) error,
	onTimer func(*Context[K, S, O], Timer) error, opts ...OperatorOption,
) *Processed[K, S, O] {
	n := newNode(l.stream.Source(), "coprocess", opts)
	n.Require("onLeft", onLeft == nil)
	n.Require("onRight", onRight == nil)
	p, c := newProcessed(n, onTimer, l.stream, r.stream)
	p.op.Records[0] = func(v any) error { return onLeft(c, *v.(*L)) }
	p.op.Records[1] = func(v any) error { return onRight(c, *v.(*R)) }
	n.Add(p.op)
	n.Test().Helper()
	n.Refuse()
	return p
}

func newProcessed[K comparable, S, O any](n *flow.Node, onTimer func(*Context[K, S, O], Timer) error, from ...*keyed.Stream) (*Processed[K, S, O], *Context[K, S, O]) {
	c := &Context[K, S, O]{}
	o := process.New(n, &c.result, &c.states, from...)
	if c.op = o; onTimer != nil {
		o.Timer = func(d timers.Domain, at time.Time, name string) error {
			return onTimer(c, Timer{at, TimerKind(d), NamedTimer(name)})
		}
	}
	return &Processed[K, S, O]{stream[O](*o.Outputs.Main.Stream()), operatorOf(n), o}, c
}

func (p *Processed[K, S, O]) outputs() *process.Outputs { return &p.op.Outputs }

// TimeToLive has a key's state expire once the clock is ttl past its last
// SetState. It is set-up, to be chained before the pipeline starts. Each named
// state has a time to live of its own.
func (p *Processed[K, S, O]) TimeToLive(ttl time.Duration) *Processed[K, S, O] {
	p.op.SetTimeToLive(ttl)
	p.node.Test().Helper()
	p.node.Refuse()
	return p
}

// RefreshOnRead has a function's read of the state renew it too. It follows TimeToLive.
func (p *Processed[K, S, O]) RefreshOnRead() *Processed[K, S, O] {
	p.op.SetRefreshOnRead()
	p.node.Test().Helper()
	p.node.Refuse()
	return p
}

// State returns a key's state, itself and not a deep copy, without renewing it.
func (p *Processed[K, S, O]) State(key K) (state S, ok bool) {
	p.node.Runtime.Test().Helper()
	ok = p.op.StateOf(&key, &state)
	return state, ok
}

// SetState presets a key's state, to start a test in the middle of a story.
// It does not start the pipeline, so it can come before Elements run.
func (p *Processed[K, S, O]) SetState(key K, state S) {
	p.node.Runtime.T.Helper()
	p.op.Preset(&key, &state)
}

// Keys lists the keys that have state, named or not, in the order in which they came to have it.
func (p *Processed[K, S, O]) Keys() (keys []K) {
	p.node.Runtime.Test().Helper()
	p.op.ListKeys(&keys)
	return keys
}

// Timers lists the pending timers: event time first, each kind in the order of
// firing. None is pending after Finish, so look for leaks before it.
func (p *Processed[K, S, O]) Timers() (pending []PendingTimer[K]) {
	p.node.Runtime.Test().Helper()
	p.op.ListTimers(&pending)
	return pending
}
