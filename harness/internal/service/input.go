package service

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/internal/deepcopy"
	"github.com/streamtest/streamtest/internal/millis"
)

// Channel is the part of an input that knows the type of its records.
type Channel struct {
	// Make returns a channel without a buffer.
	Make func() any
	// Keep returns a record with the same value that stays valid.
	Keep func(record any) any
	// Send sends a record on c, unless wake has something first, and reports whether it did.
	Send func(c, record any, r Receipt, wake <-chan struct{}) bool
}

// Input is the records that have come for a service. It outlives the instances.
type Input struct {
	service *Service
	index   int
	channel Channel
	stream  *flow.Stream
	inlet   *flow.Inlet
	name    string // of the stream's origin, if the service has several inputs
	flat    bool
	acks    bool // it is a queue
	timeout time.Duration
	timed   bool        // a record has come with an event time of its own
	closing atomic.Bool // no more will come

	guard
	log     []any // never changed in place, so a feed can read a part of it without the lock
	first   int   // the number of log[0] among all records
	keeps   bool  // a record may be offered again, so each taker gets a copy
	acked   []bool
	unacked int
	settled int // all records before this one are acked

	// once says that no replay brings the records again, as when they are from a service
	// that has acked their causes. Then the log outlives a crash.
	once bool

	// A queue or a fake's input outlives a crash. These are the log's length at the last
	// checkpoint, and the records since then that the replay is yet to bring again.
	saved    int
	replayed []any
}

// AddInput gives the service an input, which with acks is a queue.
func (s *Service) AddInput(method string, from *flow.Stream, acks bool, c Channel) *Input {
	rt := s.Node.Runtime
	in := &Input{service: s, index: len(s.inputs), channel: c, stream: from, acks: acks, flat: rt.Copier.Flat(from.Type()), name: from.Label()}
	in.keeps = !s.Stage || rt.Explorer != nil
	if s.Node.SetUp(method, s.Node.CanRead(from)) {
		in.inlet = s.Node.LateInlet(from)
		s.inputs = append(s.inputs, in)
	}
	return in
}

// Test returns the harness's.
func (in *Input) Test() step.TB { return in.service.group.rt.T }

// SetAckTimeout has a message that is not acked within d delivered again.
func (in *Input) SetAckTimeout(d time.Duration) {
	var problem error
	if d <= 0 {
		problem = errors.New("the timeout is " + d.String() + "; pass more than zero")
	}
	if in.service.Node.SetUp("AckTimeout", problem) {
		in.timeout = d
	}
	in.Test().Helper()
	in.service.Node.Refuse()
}

// Chan returns the channel on which p gets the records.
func (in *Input) Chan(p *Instance) any {
	p.mustBelongTo(in.service)
	return p.feeds[in.index].c
}

func (p *Instance) mustBelongTo(s *Service) {
	if p == nil || p.service != s {
		panic("bubble: the input or output belongs to " + s.Node.Label() + "; use it in that service's Run, with the instance that is given there")
	}
}

func (in *Input) durable() bool { return in.acks || in.service.Fake }

func (in *Input) open(subtask *flow.Subtask) {
	in.inlet.Bind(subtask, in.add)
	in.mu.Lock()
	defer in.mu.Unlock()
	switch in.once = !in.stream.Replayed(); {
	case in.once:
		in.keeps = true
	case in.durable():
		in.replayed = slices.Clone(in.log[in.saved:])
	default:
		in.log, in.first = nil, 0
	}
	if !in.durable() {
		in.closing.Store(false)
	}
}

// Replays implements flow.Replayer.
func (s *Service) Replays() bool {
	return slices.ContainsFunc(s.inputs, func(in *Input) bool { return !in.durable() })
}

func (in *Input) add(record any, stamp flow.Stamp) {
	s := in.service
	if now := s.group.rt.Now(); stamp.At != millis.None && !in.timed && stamp.At != now && stamp.At != now-1 {
		in.timed = true
		s.Node.LoseEventTimes()
	}
	if len(in.replayed) > 0 {
		if i := slices.IndexFunc(in.replayed, func(kept any) bool { return deepcopy.Same(kept, record) }); i >= 0 {
			copy(in.replayed[1:], in.replayed[:i])
			in.replayed = in.replayed[1:]
			return
		}
	}
	record = in.channel.Keep(record)
	in.mu.Lock()
	if len(in.log) == cap(in.log) {
		in.log = slices.Grow(in.log, len(in.log)) // append would copy a long one five times over
	}
	if in.log = append(in.log, record); in.acks {
		in.acked, in.unacked = append(in.acked, false), in.unacked+1
	}
	in.mu.Unlock()
	s.arrived()
}

func (in *Input) close() {
	in.closing.Store(true)
	in.service.arrived()
}

// at returns the record with this number, or nil if it is no longer kept.
func (in *Input) at(number int) any {
	in.mu.Lock()
	defer in.mu.Unlock()
	if i := number - in.first; i >= 0 && i < len(in.log) {
		return in.log[i]
	}
	return nil
}

// position is the number of the first record that the latest instance has not taken.
func (in *Input) position() int {
	if p := in.service.current; p != nil {
		return max(int(p.feeds[in.index].next.Load()), in.first)
	}
	return in.first
}

// save implements the input's part of a checkpoint, which holds what has not been taken.
// A restart of the service alone begins there too.
func (in *Input) save() (restore func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.durable() {
		in.saved = len(in.log)
		return func() {}
	}
	in.forget(in.position())
	saved, closing := slices.Clone(in.log), in.closing.Load()
	for i, record := range saved {
		saved[i] = in.service.group.rt.Clone(record)
	}
	return func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if !in.once {
			in.log, in.keeps = slices.Clip(saved), true
		}
		in.closing.Store(closing)
	}
}

// forget drops the records before a number. It needs the lock.
func (in *Input) forget(number int) {
	if number > in.first {
		in.log, in.first = in.log[number-in.first:], number
	}
}

// from returns the records from a number on, but not those that are acked. It needs the lock.
func (in *Input) from(number int) (records []any) {
	for i := number - in.first; i < len(in.log); i++ {
		if !in.acks || !in.acked[i] {
			records = append(records, in.log[i])
		}
	}
	return records
}

// waiting counts the records that the service has not taken, and describes the first.
func (s *Service) waiting() (count int, first string) {
	for _, in := range s.inputs {
		var records []any
		if in.locked(func() { records = in.from(in.position()) }); count == 0 && len(records) > 0 {
			first = brief(records[0])
		}
		count += len(records)
	}
	return count, first
}
