package service

import (
	"errors"
	"time"

	"github.com/streamtest/streamtest/harness/internal/trace"
)

// Receipt is one delivery of a message.
type Receipt struct {
	feed    *feed
	number  int
	attempt int // how often the instance has had the message before
}

// Ack has the queue forget the message.
func (r Receipt) Ack() error { return r.answer("ack", "acks ", func() { r.settle(r.number) }) }

// Commit has the queue forget the message and all before it.
func (r Receipt) Commit() error {
	return r.answer("commit", "commits up to ", func() { r.settle(0) })
}

// Nack has the message delivered again, ahead of those that are waiting.
func (r Receipt) Nack() error { return r.answer("nack", "nacks ", r.requeue) }

func (r Receipt) answer(kind, verb string, do func()) error {
	f := r.feed
	if f == nil {
		return errors.New("bubble: the message did not come from a queue")
	}
	if err := f.p.mustBeInside("answered a message"); err != nil {
		return err
	}
	if !f.p.group.watched && !f.p.Dead() {
		do()
		return nil
	}
	record := f.at(r.number)
	return f.p.Perform(&Effect{Kind: kind, story: trace.Acked, Describe: func() string { return verb + brief(record) }}, func() error {
		do()
		return nil
	})
}

// settle acks the records from a number up to the receipt's.
func (r Receipt) settle(from int) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.unacked
	for i := max(from, f.settled); i <= r.number; i++ {
		if !f.acked[i] {
			f.acked[i] = true
			f.unacked--
		}
	}
	for f.settled < len(f.acked) && f.acked[f.settled] {
		f.settled++
	}
	if f.unacked < before {
		f.p.acks.Add(1)
		f.p.workedAt.Store(time.Now().UnixNano())
	}
	if f.unacked < before && (f.unacked == 0 || len(f.attempts) > 0) {
		f.wake()
	}
}

// requeue does nothing if the message is acked, or has been put back since this delivery.
func (r Receipt) requeue() {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.acked[r.number] || f.attempts[r.number] != r.attempt {
		return
	}
	if f.attempts == nil {
		f.attempts = map[int]int{}
	}
	r.attempt++
	f.attempts[r.number], f.again = r.attempt, append(f.again, r)
	f.wake()
}

// Unacked returns copies of the records that a queue still holds, in order. It is a read.
func (in *Input) Unacked() (records []any) {
	rt := in.service.group.rt
	rt.Test().Helper()
	rt.Inspect(func() { in.locked(func() { records = in.from(in.settled) }) })
	for i, record := range records {
		records[i] = rt.Clone(record)
	}
	return records
}

// expire closes the instance's queues that are waiting for acks, and reports whether there were any.
func (p *Instance) expire() (found bool) {
	for _, f := range p.feeds {
		f.locked(func() { found = f.unacked > 0 && !f.expired.Swap(true) || found })
	}
	if found {
		p.workedAt.Store(p.group.rt.Time().UnixNano())
		p.group.fed = true
		p.group.Settle()
	}
	return found
}
