package flow

import (
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// maxDropped is how many of an operator's dropped records are remembered.
const maxDropped = 1000

type drops struct {
	kept  []drop
	total int
}

type drop struct {
	link.Dropped
	key any
}

// Late is where one subtask's late records go: to an outlet if anything takes
// them, and otherwise into the node's list of dropped records.
type Late[K, T any] struct {
	outlet  *Outlet[T]
	subtask *Subtask
	emit    Emit[T] // nil if nothing takes the records
}

// OpenLate is Emitter for late records.
func OpenLate[K, T any](o *Outlet[T], s *Subtask) Late[K, T] {
	l := Late[K, T]{outlet: o, subtask: s}
	if o.Consumed() {
		l.emit = o.Emitter(s)
	}
	return l
}

// Dispose emits a late record, or drops it.
func (l Late[K, T]) Dispose(key K, v T, at int64) {
	if l.emit != nil {
		l.outlet.Gave++
		l.emit(v, Stamp{At: at})
		return
	}
	n := l.subtask.Node
	if n.dropped.total++; len(n.dropped.kept) < maxDropped {
		record := link.Dropped{Value: v, Time: millis.Time(at), Watermark: millis.Time(l.subtask.Watermark)}
		n.dropped.kept = append(n.dropped.kept, drop{record, key})
	}
	if run := n.Runtime.Trace; run != nil {
		run.Add(trace.Event{Kind: trace.Dropped, Node: n.ID, Key: show.Brief(key), Text: show.Value(v), At: at})
	}
}

func (n *Node) explainDrops(r *Report) {
	if n.dropped.total == 0 {
		return
	}
	r.Section("dropped %s as late", show.Count(n.dropped.total, "record"))
	shown := n.dropped.kept[:min(len(n.dropped.kept), maxShown)]
	for _, d := range shown {
		r.Line("%s at %s, key %s, came when the watermark was %s", show.Brief(d.Value), show.Time(d.Time), show.Brief(d.key), show.Time(d.Watermark))
	}
	r.rest(n.dropped.total, len(shown))
}

// NeedsEventTime is the mistake of a record without event time at an operator that orders by it.
func (n *Node) NeedsEventTime() {
	n.Runtime.Mistake("the record has no event time; set the input's EventTime or use SendAt, " +
		"or stamp it with WithEventTime if it comes from a processing-time timer (the zero time.Time counts as none)")
}

// CheckEventTime fails the step unless at is a time that can be placed in a window.
func (n *Node) CheckEventTime(at int64) {
	switch at {
	case none:
		n.NeedsEventTime()
	case millis.End:
		n.Runtime.Mistake("the record's time is the end of time, as results of count and global windows and of Reduce in batch mode have; " +
			"give it a time with WithEventTime")
	}
}
