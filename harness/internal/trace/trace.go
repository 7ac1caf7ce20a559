// Package trace is the record of a run, from which transcripts and pictures
// are made. A harness keeps one only when asked to.
package trace

import (
	"slices"
	"unicode/utf8"
)

// Run is a pipeline and what happened in it.
type Run struct {
	Nodes []Node
	Edges []*Edge
	// Events are in the order in which they happened. Each follows a Step or a Sequel,
	// which are numbered together from 1.
	Events []Event
	// Left has a Holds event for each window that was open when the test ended.
	Left []Event
	// Limit is the most events kept, not counting those that only follow from others. It is
	// 0 unless the run is drawn. Cut says that some were left out, and CutSteps counts the
	// steps among them.
	Limit, CutSteps int
	Cut             bool
	// Failure is the first error that ended a step, even one past the limit.
	Failure string
	// Replay says how to repeat the run, if it is one of Explore's.
	Replay string
	// Now reads the clock.
	Now func() int64
	// Transcribed says that Lines is kept, which has no limit.
	Transcribed bool
	Lines       []string

	causes
	counted int      // the events that count towards Limit
	levels  int      // where the Level events at the end of Events begin
	labels  []string // once Lines needs them
}

// Node is an input, an operator or a sink. Its index in Run.Nodes is its ID,
// which is greater than that of every node upstream.
type Node struct {
	Kind string // "input", "map", "window", "collect" and so on
	Name string // given by the user, or ""
	Site string // the user's file and line
	Sink bool
	// Origin says that its watermarks are its own, and not those of its inputs.
	Origin bool
}

// Edge is a stream between two nodes.
type Edge struct {
	From, To int
	Output   string // the side output of From, or ""
	Records  int
}

// Kind is what an Event reports.
type Kind uint8

// The kinds of event of the runtime and its operators.
const (
	Step      Kind = iota // the test did Text
	Sequel                // more follows from the step Cause, or from none: a replay, a later time, a record held up
	Sent                  // Node sent Text with an event time, At, that it gave it
	Watermark             // the sink Node's watermark rose to At, as a transcript has it
	Level                 // the watermark of Node, an origin, a sink or a merge, is At, and it is Idle or not
	Opened                // Node opened a Window for Key
	Holds                 // it has that window, whose Unfired records wait for what Text says
	Absorbed              // that session is about to become part of another
	Merged                // that session has grown
	Fired                 // that window fired
	Closed                // that window was forgotten, with Unfired records
	Timer                 // Node ran Text, an event-time timer set for At or, if that is none, a processing-time timer
	Dropped               // Node dropped Text, of time At, as late. Window is its last, if it has one
	Diverted              // the same, but the record went to a late output
	Output                // the sink Node took Text with event time At
	Refused               // it failed to write that record
	Committed             // it committed all that was Pending
	Saved                 // a checkpoint was taken
	Restarted             // all operators went back to the last one
	Error                 // the step failed with Text, in Node if that is not -1
	Chosen                // Explore chose what Text says
)

// Event is one thing that happened. Times are in milliseconds since 1970;
// millis.None means that there is none, and millis.End is the end of time.
type Event struct {
	Kind    Kind
	Moved   bool // Explore moved or inserted it
	Idle    bool
	Pending bool // an Output that does not count until it is committed
	Node    int  // -1 for none
	// Instance numbers the runs of a service, from 1.
	Instance int
	Cause    int
	// Key is a record's or, for a step that was Moved, the step that it went ahead of.
	Text, Key string
	At        int64
	Now       int64 // the clock's time, which Add fills in
	Window    *Window
}

// Window is one key's window, as an event finds it.
type Window struct {
	// Slot tells it from the others that its node has at the time.
	Slot int
	// Start and End are millis.None for a count or global window.
	Start, End int64
	Clock      bool // they are not event times
	Lateness   int64
	Watermark  int64 // its operator's
	Timing     int   // a testsink.Timing
	Unfired    int
}

// Drawn reports whether a picture will show the next event. It may be called on nil.
func (r *Run) Drawn() bool { return r != nil && r.Limit > 0 && !r.Cut }

// Mark notes an event that needs no more than its kind and its node, if the run is drawn.
func (r *Run) Mark(kind Kind, node int) {
	if r.Drawn() {
		r.Add(Event{Kind: kind, Node: node})
	}
}

// Add notes an event.
func (r *Run) Add(e Event) {
	if r.Transcribed {
		r.transcribe(e)
	}
	free := e.Kind == Level || e.Kind == Closed || e.Kind == Absorbed
	switch {
	case e.Kind == Watermark || r.Limit == 0:
		return
	case r.Cut || r.counted == r.Limit && !free:
		if r.Cut = true; e.Kind == Step {
			r.CutSteps++
		}
		return
	case !free:
		r.counted++
	}
	e.Text, e.Key, e.Now = clip(e.Text), clip(e.Key), r.Now()
	if e.Kind.OfService() {
		e.Now = e.At // the runtime hears of it later
	}
	if e.Kind == Step || e.Kind == Sequel {
		r.begin(e)
		return
	}
	if r.place(e); e.Kind != Level || !r.replaceLevel(e) {
		r.append(e)
	}
}

// OfService reports whether the event is one of goroutine code.
func (k Kind) OfService() bool { return k > Chosen }

func (r *Run) append(e Event) {
	if len(r.Events) == cap(r.Events) {
		r.Events = slices.Grow(r.Events, len(r.Events)) // append would copy a long run five times over
	}
	if r.Events = append(r.Events, e); e.Kind != Level {
		r.levels = len(r.Events)
	}
}

// replaceLevel keeps only a node's last level between two other events, so that a generator
// which ticks all day takes no room. It reports whether there was an earlier one.
func (r *Run) replaceLevel(e Event) bool {
	for i := len(r.Events) - 1; i >= r.levels; i-- {
		if old := &r.Events[i]; old.Node == e.Node {
			if old.Idle != e.Idle && old.Now != e.Now {
				return false
			}
			*old = e
			return true
		}
	}
	return false
}

// clip leaves out the middle of a long text, since a step ends with its time.
// The result does not keep s in memory.
func clip(s string) string {
	const head, tail = 240, 60
	if len(s) <= head+tail {
		return s
	}
	from, to := head, len(s)-tail
	for from > 0 && !utf8.RuneStart(s[from]) {
		from--
	}
	for to < len(s) && !utf8.RuneStart(s[to]) {
		to++
	}
	return s[:from] + "…" + s[to:]
}
