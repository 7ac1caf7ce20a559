package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/process"
	"github.com/streamtest/streamtest/internal/millis"
)

// UnkeyedContext is the view of a function that has no key, and so no state or timers. Its
// output is O. It works only until the function returns.
type UnkeyedContext[O any] struct {
	unkeyedCall
	result O
}

// unkeyedCall is the part of an UnkeyedContext that is compiled once, whatever its type.
type unkeyedCall struct{ of *process.Scope }

func (c *unkeyedCall) scope() *process.Scope { return c.of }

// Time is the record's event time, or zero if it has none.
func (c *unkeyedCall) Time() time.Time { return millis.Time(c.of.Node.Stamp().At) }

// Now is the time on the harness's clock.
func (c *unkeyedCall) Now() time.Time { return c.of.Node.Runtime.Time() }

// Watermark is the subtask's watermark, or zero before the first.
func (c *unkeyedCall) Watermark() time.Time { return millis.Time(c.of.Node.Running().Watermark) }

// Emit sends v downstream, with the record's event time.
func (c *UnkeyedContext[O]) Emit(v O) {
	c.result = v
	c.of.Emit(&c.result)
}

// Unkeyed is the Stream of results from functions without a key.
type Unkeyed[O any] struct {
	stream[O]
	operator
	op *process.Unkeyed
}

func (u *Unkeyed[O]) outputs() *process.Outputs { return u.op.Scope.Outputs }

// ProcessUnkeyed calls onRecord for each record, with a context that tells the time and
// takes side outputs. An error fails the test, as in [Process].
func ProcessUnkeyed[T, O any](in Stream[T], onRecord func(*UnkeyedContext[O], T) error, opts ...OperatorOption) *Unkeyed[O] {
	from := flow.StreamOf(in)
	n := newNode(from, "process", opts)
	n.Require("onRecord", onRecord == nil)
	u, c := newUnkeyed[O](n)
	u.op.Input(from, func(v any) error { return onRecord(c, *v.(*T)) })
	n.Add(u.op)
	n.Test().Helper()
	n.Refuse()
	return u
}

// CoProcessUnkeyed is ProcessUnkeyed for two inputs, as Flink's connect. Its watermark is
// the lesser of theirs.
func CoProcessUnkeyed[L, R, O any](l Stream[L], r Stream[R], onLeft func(*UnkeyedContext[O], L) error, onRight func(*UnkeyedContext[O], R) error, opts ...OperatorOption) *Unkeyed[O] {
	left := flow.StreamOf(l)
	n := newNode(left, "coprocess", opts)
	n.Require("onLeft", onLeft == nil)
	n.Require("onRight", onRight == nil)
	u, c := newUnkeyed[O](n)
	u.op.Input(left, func(v any) error { return onLeft(c, *v.(*L)) })
	u.op.Input(flow.StreamOf(r), func(v any) error { return onRight(c, *v.(*R)) })
	n.Add(u.op)
	n.Test().Helper()
	n.Refuse()
	return u
}

func newUnkeyed[O any](n *flow.Node) (*Unkeyed[O], *UnkeyedContext[O]) {
	c := &UnkeyedContext[O]{}
	op := process.NewUnkeyed(n, &c.result)
	c.of = &op.Scope
	return &Unkeyed[O]{stream[O](*op.Scope.Main.Stream()), operatorOf(n), op}, c
}
