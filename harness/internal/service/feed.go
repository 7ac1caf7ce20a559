package service

import (
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/trace"
)

// maxRedeliveries is where deliveries at one instant count as a loop without end. It is
// on top of a few for each record.
const maxRedeliveries = 20_000

// feed offers an input's records to one instance, on a goroutine of its own. The channel
// has no buffer, so a record counts as taken only when the instance has it.
type feed struct {
	*Input
	p      *Instance
	c      any
	signal chan struct{} // there is something new to look at

	// A store to one of these is dear, so a record that follows the last changes only next.
	next    atomic.Int64 // the number of the first record that has not been taken
	skipped atomic.Int64 // how many before that were not offered
	retook  atomic.Int64 // how many deliveries were not a record's first
	tookAt  atomic.Int64
	forced  atomic.Bool // the channel is to close, whatever is left
	expired atomic.Bool // it is to close without waiting for acks

	// The input's lock guards these.
	again     []Receipt // messages to deliver again
	withdrawn bool
	attempts  map[int]int // how often each was put there

	// Only the feed's goroutine uses these.
	paced   Receipt // the last delivery that Explore had the chance to hold up
	repeats int
	since   time.Time // the instant at which the repeats began
}

func (f *feed) wake() {
	select {
	case f.signal <- struct{}{}:
	default:
	}
}

func (f *feed) run() {
	for {
		r, records, copies, closing := f.look()
		switch {
		case len(records) > 0:
			f.offer(r, records, copies && !f.flat)
		case !closing:
			<-f.signal
		case !f.pace(Receipt{feed: f, number: math.MaxInt}, nil):
			f.tellTook(nil, false)
			reflect.ValueOf(f.c).Close()
			return
		}
	}
}

// look returns records that can be offered one after another, and the first one's
// receipt. If there are none, it reports whether the channel is to close.
func (f *feed) look() (r Receipt, records []any, copies, closing bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.p.halted.Load() {
		return r, nil, false, f.forced.Load()
	}
	for len(f.again) > 0 && !f.expired.Load() {
		if r, f.again = f.again[0], f.again[1:]; !f.acked[r.number] {
			return r, f.log[r.number : r.number+1], true, false
		}
	}
	next := max(int(f.next.Load()), f.first, f.settled)
	if !f.keeps {
		f.forget(next - 1) // a failure names the last
	}
	from, to := next-f.first, len(f.log)
	if f.acks {
		for from < to && f.acked[from] {
			from++
		}
		// The limit keeps each look short.
		for to = from; to < min(len(f.log), from+256) && !f.acked[to]; {
			to++
		}
	}
	return Receipt{feed: f, number: f.first + from}, f.log[from:to], f.keeps, f.closing.Load() && (f.unacked == 0 || f.expired.Load())
}

// offer sends records back to back, until there is something new to look at.
func (f *feed) offer(r Receipt, records []any, copies bool) {
	g := f.p.group
	if g.drawn {
		f.p.offers.Add(1)
		defer f.p.offers.Add(-1)
	}
	for _, record := range records {
		given := record
		if copies {
			given = g.rt.Clone(record)
		}
		if g.explorer != nil && f.pace(r, record) || !f.send(given, r) {
			if r.attempt > 0 {
				f.locked(func() { f.again = slices.Insert(f.again, 0, r) })
			}
			return
		}
		f.taken(r)
		if g.watched {
			f.tellTook(record, r.attempt > 0)
		}
		r.number++
	}
}

// send reports whether the record was taken. Without acks no record ever has to go before
// another, so then it saves the cost of a select.
func (f *feed) send(record any, r Receipt) bool {
	if len(f.signal) > 0 {
		<-f.signal
		return false
	}
	if f.acks {
		return f.channel.Send(f.c, record, r, f.signal)
	}
	if f.channel.Send(f.c, record, r, nil); !f.p.halted.Load() {
		return true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.withdrawn
}

// withdraw ends the offer. One without a select ends only when its record is taken.
func (f *feed) withdraw() {
	if f.wake(); !f.acks {
		f.mu.Lock()
		defer f.mu.Unlock()
		_, took := reflect.ValueOf(f.c).TryRecv()
		f.withdrawn = f.withdrawn || took
	}
}

// took counts the deliveries.
func (f *feed) took() int64 { return f.next.Load() - f.skipped.Load() + f.retook.Load() }

// taken counts a delivery. Only a record's first renews the grace, since a message may
// come back for ever.
func (f *feed) taken(r Receipt) {
	now := time.Now()
	if f.timeout > 0 {
		time.AfterFunc(f.timeout, r.requeue)
	}
	if r.attempt == 0 {
		if gap := int64(r.number) - f.next.Load(); gap > 0 {
			f.skipped.Add(gap)
		}
		if f.next.Store(int64(r.number + 1)); f.tookAt.Load() != now.UnixNano() {
			f.tookAt.Store(now.UnixNano())
		}
		return
	}
	f.retook.Add(1)
	if f.repeats++; !now.Equal(f.since) {
		f.repeats, f.since = 0, now
	}
	if f.repeats > maxRedeliveries+8*int(f.next.Load()) {
		f.p.fail(mistake("it has nacked messages over %d times without letting time pass; back off before a Nack, and give up on a message that never succeeds", maxRedeliveries))
		f.p.halt(false)
		f.p.group.Wake()
	}
}

// tellTook adds to the story that the instance took a record, or for nil the end of the input.
func (f *feed) tellTook(record any, again bool) {
	p := f.p
	if !p.group.watched || record == nil && (p.halted.Load() || p.service.Fake) {
		return
	}
	e := &Effect{Kind: "take", ends: record == nil && f.acks, Describe: func() string {
		if record == nil {
			return "has its input" + f.origin() + " closed"
		}
		text := "takes " + brief(record) + f.origin()
		if again {
			text += " again"
		}
		return text
	}}
	p.tell(event{kind: trace.Took, effect: e})
	p.mayInterrupt(e)
}

// origin says which input a record is from, if the service has several.
func (in *Input) origin() string {
	if len(in.service.inputs) < 2 {
		return ""
	}
	return " from " + in.name
}
