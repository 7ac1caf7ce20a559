package service

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/deepcopy"
	"github.com/streamtest/streamtest/internal/show"
)

// maxSent is how many of the latest records sent on a channel are watched for changes.
const maxSent = 1024

// batch is records that were written at one instant.
type batch struct {
	records []any
	at      int64 // in nanoseconds since 1970
}

// sent is a record that came on a channel, with a copy from that moment.
type sent struct{ original, copied any }

// Output is what a service writes to. It stands for the world outside, so it outlives
// the instances, and so do the faults that the test sets on it.
type Output struct {
	Outlet *flow.Outlet

	service *Service
	index   int
	name    string // "" for a stage's
	label   string // how messages name it
	kind    string // of the effect of a write
	flat    bool
	emit    flow.Emit

	paused    atomic.Bool
	lingering atomic.Int64 // slow writes under way

	guard
	ready   []batch
	sent    []sent
	lost    any           // the first record that was written after its instance had returned
	changed chan struct{} // closed when a writer that waits has something new to look at
	delay   time.Duration
	freeAt  time.Time // when the slow writes under way are done
	writes  int
	failing map[int]error // by the count of writes
}

// AddOutput gives the service an output for records of type t.
func (s *Service) AddOutput(name string, t reflect.Type) *Output {
	o := &Output{service: s, index: len(s.outputs), name: name, label: "output", kind: "write " + name, flat: s.Node.Runtime.Copier.Flat(t)}
	side := ""
	if !s.Stage {
		o.label += " " + strconv.Quote(name)
		side = o.label
	}
	var problem error
	if slices.ContainsFunc(s.outputs, func(other *Output) bool { return other.name == name }) {
		problem = fmt.Errorf("it already has an output named %q; give each its own name", name)
	}
	if o.Outlet = s.Node.Outlet(t, side); s.Node.SetUp("Out", problem) {
		s.outputs = append(s.outputs, o)
	}
	return o
}

// OutputOf returns the output whose records a stream carries, or nil.
func OutputOf(stream *flow.Stream) *Output {
	for _, s := range Of(stream.Runtime()).services {
		for _, o := range s.outputs {
			if o.Outlet.Stream() == stream {
				return o
			}
		}
	}
	return nil
}

func (o *Output) open(subtask *flow.Subtask) {
	o.emit = o.Outlet.Emitter(subtask)
	if o.service.Stage {
		o.discard()
	}
}

// add makes a record ready. A long batch is followed by another, which saves copying it. It needs the lock.
func (o *Output) add(record any, at int64) {
	const long = 512
	if n := len(o.ready); n == 0 || o.ready[n-1].at != at {
		o.ready = append(o.ready, batch{at: at})
	} else if len(o.ready[n-1].records) == long {
		o.ready = append(o.ready, batch{make([]any, 0, long), at})
	}
	last := &o.ready[len(o.ready)-1]
	last.records = append(last.records, record)
}

// discard drops the records that have not been sent on.
func (o *Output) discard() { o.locked(func() { o.ready = nil }) }

// pass sends on the records that are ready, and reports whether there were any. It leaves
// those that were written ahead of the clock, as happens in Cancel.
func (o *Output) pass() bool {
	g := o.service.group
	o.mu.Lock()
	ready, old := o.ready, o.sent[:max(len(o.sent)-maxSent, 0)]
	o.ready, o.sent = nil, o.sent[len(old):]
	if g.stopping {
		now := g.rt.Time().UnixNano()
		if n := slices.IndexFunc(ready, func(b batch) bool { return b.at > now }); n >= 0 {
			g.ahead = min(g.ahead, ready[n].at)
			ready, o.ready = ready[:n:n], ready[n:]
		}
	}
	o.mu.Unlock()
	o.checkUnchanged(old)
	for _, b := range ready {
		stamp := collect.Exact(time.Unix(0, b.at))
		for _, record := range b.records {
			o.Outlet.Gave++
			o.emit(record, stamp)
		}
	}
	return len(ready) > 0
}

func (o *Output) checkUnchanged(records []sent) {
	for _, r := range records {
		if !deepcopy.Same(r.original, r.copied) {
			o.service.spoil("a record was changed after it was sent on a channel, so what the receiver sees depends on timing; send a copy\n  sent    %.300s\n  is now  %.300s",
				show.Value(flow.Value(r.copied)), show.Value(flow.Value(r.original)))
		}
	}
}

// checkAtEnd fails the step if a record was changed after it was sent, or if a write that
// the test wanted to fail never came. Other schedules than the test's may write less often.
func (o *Output) checkAtEnd() {
	o.mu.Lock()
	records, missed, writes := o.sent, slices.Sorted(maps.Keys(o.failing)), o.writes
	o.sent, o.failing = nil, nil
	o.mu.Unlock()
	o.checkUnchanged(records)
	if len(missed) > 0 && !o.service.group.departed() {
		o.service.spoil("FailWrite was to fail write %d of its %s, but there came only %s, so the test did not try that failure; pass a lower number, or send more",
			missed[0], o.label, show.Count(writes, "write"))
	}
}

// announce is for the bubble's goroutines.
func (o *Output) announce() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// set is the step that makes a change, unless there is a problem.
func (o *Output) set(verb string, problem error, change func()) error {
	g := o.service.group
	return g.rt.Visit(verb, func() {
		if problem != nil {
			g.rt.Mistake("%w", problem)
		}
		g.locked(func() { g.harmed = true })
		if o.locked(change); g.usable() && o.service.current != nil {
			g.Inside(o.of(o.service.current).rouse)
		}
	})
}

// Pause stops or resumes the taking of output.
func (o *Output) Pause(verb string, paused bool) error {
	return o.set(verb, nil, func() { o.paused.Store(paused) })
}

// Slow has each write take d.
func (o *Output) Slow(d time.Duration) error {
	var problem error
	if d < 0 {
		problem = errors.New("a write cannot take " + d.String() + "; pass zero or more")
	}
	return o.set("Slow", problem, func() { o.delay = d })
}

// FailWrite has the nth write from now fail with err.
func (o *Output) FailWrite(n int, err error) error {
	var problem error
	if n < 1 || err == nil {
		problem = fmt.Errorf("got %d and %s; pass a number from 1, which is the next write, and an error", n, fmt.Sprint(err))
	}
	return o.set("FailWrite", problem, func() {
		if o.failing == nil {
			o.failing = map[int]error{}
		}
		o.failing[o.writes+n] = err
	})
}
