package keyed

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
)

// timing is the store's timers. The owner of each is a slot.
type timing struct {
	sets    timers.Sets
	tasks   []task
	firing  firing
	ending  bool       // batch mode is firing a key's timers
	ignored why.Sample // the timers that those have set
}

// task is one subtask's share of the timers. It is a flow.Timers.
type task struct {
	store   *Store
	subtask *flow.Subtask
	queues  timers.Queues
	clocked bool // the runtime knows of its processing-time timers
}

// firing stands in for the record while a timer runs.
type firing struct {
	key    Key
	domain timers.Domain
	at     int64
	name   string
}

func (s *Store) openTasks(subtasks []*flow.Subtask) {
	s.tasks, s.ending = make([]task, len(subtasks)), false
	for i, subtask := range subtasks {
		s.tasks[i].store, s.tasks[i].subtask = s, subtask
		s.Node.Runtime.AddEventTimers(&s.tasks[i])
	}
}

// Watermark is that of the subtask that is running.
func (s *Store) Watermark() int64 { return s.tasks[s.Node.Subtask].subtask.Watermark }

// SetTimer sets a timer on a slot, unless it has that one.
func (s *Store) SetTimer(slot Slot, d timers.Domain, at int64) {
	switch rt := s.Node.Runtime; {
	case s.sets.Has(int32(slot), d, at):
	case s.ending:
		if s.ignored.Counts(at) {
			s.ignored.Keep(at, s.timerLine(slot, at))
		}
	case d == timers.Event:
		s.addTimer(timers.Timer{At: at, Ticket: rt.Ticket(), Owner: int32(slot), Kind: uint8(d)})
	default:
		s.addTimer(timers.Timer{At: at, Ticket: rt.Clock.Ticket(), Owner: int32(slot), Kind: uint8(d)})
	}
}

func (s *Store) addTimer(t timers.Timer) {
	task := &s.tasks[s.Node.Subtask]
	if timers.Domain(t.Kind) == timers.Processing && !task.clocked {
		task.clocked = true
		s.Node.Runtime.AddClocked(task)
	}
	s.sets.Add(&task.queues, t)
}

// DeleteTimer cancels a timer, if it is set.
func (s *Store) DeleteTimer(slot Slot, d timers.Domain, at int64) {
	s.sets.Delete(&s.tasks[s.Node.Subtask].queues, int32(slot), d, at)
}

// DeleteTimers cancels all of a slot's timers.
func (s *Store) DeleteTimers(slot Slot) {
	if s.HasTimers(slot) {
		s.sets.Each(int32(slot), func(t timers.Timer) { s.DeleteTimer(slot, timers.Domain(t.Kind), t.At) })
	}
}

// HasTimers reports whether a timer of the slot is pending.
func (s *Store) HasTimers(slot Slot) bool { return !s.sets.Empty(int32(slot)) }

// NextTimer returns the time of the slot's first timer of a kind.
func (s *Store) NextTimer(slot Slot, d timers.Domain) (at int64, ok bool) {
	s.sets.Each(int32(slot), func(t timers.Timer) {
		if timers.Domain(t.Kind) == d && (!ok || t.At < at) {
			at, ok = t.At, true
		}
	})
	return at, ok
}

// fireAll fires the timers at or before limit, and those that they set.
func (t *task) fireAll(d timers.Domain, limit int64) {
	timer, ok := t.take(d, limit)
	if !ok {
		return
	}
	s, rt := t.store, t.store.Node.Runtime
	guard := timers.NewGuard(rt.Ticket(), limit == millis.End && !s.Finite)
	for ; ok; timer, ok = t.take(d, limit) {
		if t.begin(timer); !s.ending {
			if err := guard.Check(timer.At, timer.Ticket); err != nil {
				rt.Mistake("%w", err)
			}
		}
		s.Alarm.OnTimer(Slot(timer.Owner), d, timer.At)
	}
	s.Node.End()
}

func (t *task) begin(timer timers.Timer) {
	s := t.store
	f := &s.firing
	if f.key, f.domain, f.at = s.slots[timer.Owner].key, timers.Domain(timer.Kind), timer.At; s.TimerName != nil {
		f.name = s.TimerName(Slot(timer.Owner))
	}
	s.Node.Begin(t.subtask.Index, &s.firing)
}

// Describe is flow.Hooks.Describe for a node with timers.
func (s *Store) Describe(record any) string {
	if f, ok := record.(*firing); ok {
		return fmt.Sprintf("%s, on the %s timer%s at %s", why.Key(s.Value(f.key).Interface()), f.domain, quoted(" ", f.name), why.Time(f.at))
	}
	return flow.OnRecord(record)
}

// DescribeTimer names the timer that is running.
func (s *Store) DescribeTimer() string {
	f := &s.firing
	return fmt.Sprintf("the %s timer%s of %s, set for %s", f.domain, quoted(" ", f.name), why.Key(s.Value(f.key).Interface()), why.Time(f.at))
}

// endKey fires all timers, which in batch mode are one key's. As in Flink,
// timers that they set are ignored.
func (t *task) endKey() {
	t.store.ending = true
	t.fireAll(timers.Event, millis.End)
	t.fireAll(timers.Processing, millis.End)
	t.store.ending = false
}

// take removes the timer to fire, if one is due at or before limit.
func (t *task) take(d timers.Domain, limit int64) (timers.Timer, bool) {
	timer, ok := t.store.sets.Pop(&t.queues, d, limit)
	if ok && t.store.Node.Runtime.Explorer != nil {
		timer = t.anyTied(d, timer)
	}
	return timer, ok
}

func (t *task) anyTied(d timers.Domain, first timers.Timer) timers.Timer {
	if _, ok := t.Next(d, first.At); !ok {
		return first
	}
	s := t.store
	var tied []timers.Timer
	var keys []any
	for timer, ok := first, true; ok; timer, ok = s.sets.Pop(&t.queues, d, first.At) {
		tied, keys = append(tied, timer), append(keys, s.Value(s.slots[timer.Owner].key).Interface())
		if len(tied) == schedule.MaxTied {
			break
		}
	}
	chosen := s.Node.Runtime.Explorer.Tie(len(tied), func(i int) string {
		return fmt.Sprintf("%s: fire the timer of %s at %s", s.Node.Label(), why.Key(keys[i]), why.Time(first.At))
	})
	for i, timer := range tied {
		if i != chosen {
			s.sets.Add(&t.queues, timer)
		}
	}
	return tied[chosen]
}

// Next implements flow.Timers.
func (t *task) Next(d timers.Domain, limit int64) (timers.Timer, bool) {
	return t.queues[d].Peek(limit, &t.store.sets)
}

// FireDue implements flow.Timers.
func (t *task) FireDue(limit int64) {
	if timer, ok := t.take(timers.Processing, limit); ok {
		t.begin(timer)
		t.store.Alarm.OnTimer(Slot(timer.Owner), timers.Processing, timer.At)
		t.store.Node.End()
	}
}

// Subtask implements flow.Timers.
func (t *task) Subtask() *flow.Subtask { return t.subtask }
