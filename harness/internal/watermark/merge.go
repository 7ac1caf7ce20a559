package watermark

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/agenda"
	"github.com/streamtest/streamtest/internal/millis"
)

// merge is the state of all partitions, and what follows from it for the stream.
type merge struct {
	emitter    *Emitter // nil if nothing is to be sent
	rt         *flow.Runtime
	timeout    int64
	partitions []partition
	remaining  int // partitions that have not ended
	valve      valve.Valve
	alarms     agenda.Queue
	clocked    bool

	watermark int64
	// idle is set when all partitions are. One that wakes does not clear it: as
	// in Flink, that takes a rise of the watermark.
	idle bool
}

type partition struct {
	Generator
	watermark int64
	idle      bool // it does not hold the watermark back
	declared  bool // a step made it idle, so the next wakes it and the stream
	silent    bool // it has timed out, so its generator gets no ticks
	closed    bool
	// The timeout's alarm is moved only when it comes first, so that a record costs little.
	deadline int64
	ticket   uint64
	armed    bool
}

func (m *merge) open(e *Emitter, strategy *Strategy, n int) {
	*m = merge{
		emitter: e, rt: e.subtask.Node.Runtime, timeout: strategy.Timeout,
		partitions: make([]partition, n), remaining: n, valve: valve.New(n, valve.Wait), watermark: millis.None,
	}
	for i := range m.partitions {
		p := &m.partitions[i]
		p.watermark = millis.None
		m.restartTimeout(i)
		if strategy.Generate != nil {
			p.Generator = strategy.Generate(i)
		}
		if p.OnTick != nil {
			m.setTick(i)
		}
	}
}

func (m *merge) resume(i int) {
	if p := &m.partitions[i]; p.declared {
		p.declared, m.idle = false, false
		m.wake(i)
		m.send()
	}
}

func (m *merge) record(i int, record any, at int64) {
	m.restartTimeout(i)
	if onRecord := m.partitions[i].OnRecord; onRecord != nil && m.raise(i, onRecord(record, at)) {
		m.send()
	}
}

func (m *merge) signal(i int, signal valve.Signal) {
	switch p := &m.partitions[i]; signal.Kind {
	case valve.Watermark:
		m.resume(i)
		m.restartTimeout(i)
		m.raise(i, signal.At)
	case valve.Idle:
		p.declared = true
		m.sleep(i)
	default:
		p.closed = true
		if m.remaining--; m.remaining == 0 {
			return
		}
		m.valve.Remove(i, m.merged)
	}
	m.send()
}

// raise takes a partition's watermark, and reports whether it is higher than the
// last. One that is not still makes the partition count again.
func (m *merge) raise(i int, watermark int64) bool {
	p := &m.partitions[i]
	if p.idle && watermark != millis.None {
		m.wake(i)
	}
	if watermark <= p.watermark {
		return false
	}
	p.watermark = watermark
	m.valve.Accept(i, valve.Signal{Kind: valve.Watermark, At: watermark}, m.merged)
	return true
}

func (m *merge) wake(i int) {
	m.partitions[i].idle = false
	m.valve.Accept(i, valve.Signal{Kind: valve.Active}, m.merged)
}

func (m *merge) sleep(i int) {
	m.partitions[i].idle = true
	m.valve.Accept(i, valve.Signal{Kind: valve.Idle}, m.merged)
}

func (m *merge) merged(signal valve.Signal) {
	switch signal.Kind {
	case valve.Watermark:
		m.watermark, m.idle = signal.At, false
	case valve.Idle:
		m.idle = true
	default:
	}
}

// send passes nothing on in batch mode, whose one watermark is the final one.
func (m *merge) send() {
	if m.emitter != nil && !m.rt.Batch {
		m.emitter.send(m.watermark, m.idle)
	}
}
