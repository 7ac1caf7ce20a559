package process

import (
	"math"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
)

// Task is one subtask, as the user's function sees it during a call.
type Task[K comparable, S, O any] struct {
	Call
	operator *Operator[K, S, O]
	subtask  *flow.Subtask
	store    *keyed.Store[K, state[S]]
	emit     flow.Emit[O]
	slot     *keyed.Slot[K, state[S]] // nil between calls
}

// Call is the part of a Task that does not depend on its types.
type Call struct {
	node      *flow.Node
	at        int64
	sides     []sideEmitter
	discarded *discards
}

func (t *Task[K, S, O]) leave(err error) {
	slot := t.slot
	t.slot = nil
	if err != nil {
		t.node.Runtime.Fail(err)
	}
	if !slot.Value.has && !slot.HasTimers() {
		t.store.Remove(slot)
	}
}

func (t *Task[K, S, O]) current() *keyed.Slot[K, state[S]] {
	if t.slot == nil {
		t.node.UsedLate("the Context")
	}
	return t.slot
}

// Current returns the call in progress.
func (t *Task[K, S, O]) Current() *Call {
	t.current()
	return &t.Call
}

// Subtask is the task's index.
func (t *Task[K, S, O]) Subtask() int { return t.subtask.Index }

// Key is the key of the record or timer.
func (t *Task[K, S, O]) Key() K { return t.current().Key() }

// At is the event time of what the call emits.
func (t *Task[K, S, O]) At() int64 { return t.at }

// Now is the clock's time.
func (t *Task[K, S, O]) Now() time.Time { return t.node.Runtime.Time() }

// Watermark is the subtask's.
func (t *Task[K, S, O]) Watermark() int64 { return t.subtask.Watermark }

// Emit sends a record to the main output.
func (t *Task[K, S, O]) Emit(v O) {
	t.current()
	t.operator.Out.Gave++
	t.emit(v, flow.Stamp{At: t.at})
}

// State returns the key's state, if it has one.
func (t *Task[K, S, O]) State() (S, bool) {
	s := &t.current().Value
	if t.operator.alive(s) && t.operator.RefreshOnRead {
		s.touched = t.node.Runtime.Now()
	}
	return s.value, s.has
}

// SetState replaces the key's state.
func (t *Task[K, S, O]) SetState(value S) {
	t.current().Value = state[S]{value, true, t.node.Runtime.Now()}
}

// ClearState removes the key's state.
func (t *Task[K, S, O]) ClearState() { t.current().Value = state[S]{} }

// nearZero is the latest time that is the zero time.Time plus a Duration.
const nearZero = (-62135596800 + math.MaxInt64/int64(time.Second)) * 1000

// SetTimer sets a timer for the key.
func (t *Task[K, S, O]) SetTimer(d timers.Domain, at int64) {
	slot := t.current()
	if d == timers.Event && t.at == millis.None && at <= nearZero {
		t.node.NeedsEventTime()
	}
	if at == millis.None {
		t.node.Runtime.Mistake("a timer was set for the zero time.Time; work its time out from Time() or Now()")
	}
	t.store.SetTimer(slot, d, at)
}

// DeleteTimer cancels one of the key's timers.
func (t *Task[K, S, O]) DeleteTimer(d timers.Domain, at int64) {
	t.store.DeleteTimer(t.current(), d, at)
}
