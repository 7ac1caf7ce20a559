package watermark

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/millis"
)

// An alarm is a partition's timeout, or its generator's next tick.
const (
	timeout uint8 = iota
	tick
)

func (m *merge) setAlarm(kind uint8, partition int, at int64, ticket uint64) {
	m.alarms.Push(timers.Timer{At: at, Ticket: ticket, Owner: int32(partition), Kind: kind})
	m.useClock()
}

func (m *merge) useClock() {
	if !m.clocked && m.emitter != nil {
		m.clocked = true
		m.rt.AddClocked(m)
	}
}

func (m *merge) setTick(i int) {
	now, period := m.rt.Now(), m.partitions[i].Period
	m.setAlarm(tick, i, now+period-(now-m.emitter.began)%period, m.rt.Clock.Ticket())
}

func (m *merge) restartTimeout(i int) {
	if m.timeout == 0 {
		return
	}
	p := &m.partitions[i]
	p.silent, p.deadline, p.ticket = false, m.rt.Now()+m.timeout, m.rt.Clock.Ticket()
	if !p.armed {
		p.armed = true
		m.setAlarm(timeout, i, p.deadline, p.ticket)
	}
}

// Subtask implements flow.Timers.
func (m *merge) Subtask() *flow.Subtask { return m.emitter.subtask }

// Next implements flow.Timers.
func (m *merge) Next(_ timers.Domain, limit int64) (timers.Timer, bool) {
	for {
		a, ok := m.alarms.Peek(limit, nil) // none is ever cancelled
		if !ok {
			return a, false
		}
		p := &m.partitions[a.Owner]
		if !p.closed && (a.Kind == tick || a.Ticket == p.ticket) {
			return a, true
		}
		if m.alarms.Pop(); !p.closed {
			m.setAlarm(timeout, int(a.Owner), p.deadline, p.ticket)
		}
	}
}

// FireDue implements flow.Timers. It is Flink's periodic look at all partitions:
// what is due at one instant takes effect together, and a timeout beats a tick.
func (m *merge) FireDue(limit int64) {
	var ticked, timedOut []int
	for a, ok := m.Next(timers.Processing, limit); ok; a, ok = m.Next(timers.Processing, limit) {
		i := int(a.Owner)
		if m.alarms.Pop(); a.Kind == tick {
			ticked = append(ticked, i)
			m.setTick(i)
		} else {
			timedOut = append(timedOut, i)
			m.partitions[i].silent, m.partitions[i].armed = true, false
		}
	}
	// Partitions wake before any rises, or the watermark could pass one that is about to wake.
	watermarks := make([]int64, len(ticked))
	for k, i := range ticked {
		watermarks[k] = millis.None
		if p := &m.partitions[i]; !p.silent && !p.declared {
			watermarks[k] = m.tick(i)
		}
		if watermarks[k] != millis.None {
			m.wake(i)
		}
	}
	for k, i := range ticked {
		m.raise(i, watermarks[k])
	}
	for _, i := range timedOut {
		m.sleep(i)
	}
	m.send()
}

// tick asks a partition's generator for its watermark.
func (m *merge) tick(i int) int64 {
	done := false
	defer func() {
		if !done {
			m.Subtask().Node.Blame("in its watermark generator's OnTick")
		}
	}()
	watermark := m.partitions[i].OnTick()
	done = true
	return watermark
}
