package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/process"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
)

// Context is a keyed function's view of one key, with state S and output O.
// It works only until the function returns.
//
// Timers are rounded down to a millisecond, and a key has at most one of each
// kind for a time. One that is already due when it is set fires within the same
// advance of time if a timer set it, and otherwise at the next.
type Context[K comparable, S, O any] struct{ task *process.Task[K, S, O] }

// Key is the key of the record or timer.
func (c *Context[K, S, O]) Key() K { return c.task.Key() }

// Time is the record's event time, or that of an event-time timer. It is zero
// for a record without one, and in a processing-time timer.
func (c *Context[K, S, O]) Time() time.Time { return millis.Time(c.task.At()) }

// Now is the time on the harness's clock.
func (c *Context[K, S, O]) Now() time.Time { return c.task.Now() }

// Watermark is the subtask's watermark, or zero before the first. In an
// event-time timer it already has the value that made the timer due.
func (c *Context[K, S, O]) Watermark() time.Time { return millis.Time(c.task.Watermark()) }

// Emit sends v downstream, with the event time that Time returns.
func (c *Context[K, S, O]) Emit(v O) { c.task.Emit(v) }

// State returns the key's state, or the zero S and false if it has none.
func (c *Context[K, S, O]) State() (S, bool) { return c.task.State() }

// SetState replaces the key's state.
func (c *Context[K, S, O]) SetState(s S) { c.task.SetState(s) }

// ClearState removes the key's state. Its timers stay.
func (c *Context[K, S, O]) ClearState() { c.task.ClearState() }

// SetEventTimer has the timer function called when the watermark reaches t.
func (c *Context[K, S, O]) SetEventTimer(t time.Time) { c.task.SetTimer(timers.Event, millis.From(t)) }

// DeleteEventTimer cancels the key's event-time timer for t, if there is one.
func (c *Context[K, S, O]) DeleteEventTimer(t time.Time) {
	c.task.DeleteTimer(timers.Event, millis.From(t))
}

// SetProcessingTimer has the timer function called when the clock reaches t.
func (c *Context[K, S, O]) SetProcessingTimer(t time.Time) {
	c.task.SetTimer(timers.Processing, millis.From(t))
}

// DeleteProcessingTimer cancels the key's processing-time timer for t, if there is one.
func (c *Context[K, S, O]) DeleteProcessingTimer(t time.Time) {
	c.task.DeleteTimer(timers.Processing, millis.From(t))
}

func (c *Context[K, S, O]) call() *process.Call { return c.task.Current() }

// Timer is a timer that is firing.
type Timer struct {
	At   time.Time
	Kind TimerKind
}

// TimerKind is the kind of time that a timer waits for.
type TimerKind uint8

// The kinds of timer.
const (
	EventTimer      = TimerKind(timers.Event)
	ProcessingTimer = TimerKind(timers.Processing)
)

// String is "event-time" or "processing-time".
func (k TimerKind) String() string { return timers.Domain(k).String() }

// PendingTimer is a timer that has yet to fire.
type PendingTimer[K comparable] struct {
	Key  K
	At   time.Time
	Kind TimerKind
}

// Side names a side output with records of type X, for functions that have a
// second kind of result:
//
//	const rejected = harness.Side[Order]("rejected")
type Side[X any] string

// AnyContext is a *Context of any types.
type AnyContext interface{ call() *process.Call }

// Emit sends v to this side output of the operator that c belongs to, with the
// event time of c. If nothing takes that output, v is discarded.
func (s Side[X]) Emit(c AnyContext, v X) { process.EmitSide(c.call(), string(s), v) }

// SideOutput returns what an operator's functions emit to a side output.
func SideOutput[X any, K comparable, S, O any](from *Processed[K, S, O], side Side[X]) Stream[X] {
	out, err := process.Side[X](from.op, string(side))
	if err != nil {
		from.node.Runtime.T.Helper()
		from.node.Refuse(err)
	}
	return out.Stream()
}
