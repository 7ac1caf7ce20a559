package flow

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/show"
)

// Windowed is an operator whose windows a picture shows.
type Windowed interface {
	// OpenWindows returns a trace.Holds event for each.
	OpenWindows() []trace.Event
	// LateWindow returns the last window of the record that has just been found late, or nil.
	LateWindow() *trace.Window
}

// tracing is what the runtime keeps only for a picture.
type tracing struct {
	blamed *Node
	// moved is the held step that the Explorer has last put ahead of another, overtaken.
	moved, overtaken schedule.Step
	inserting        bool // the next checkpoint is the Explorer's
}

// startTrace precedes all else in a run that is recorded.
func (rt *Runtime) startTrace() {
	rt.Trace.Now, rt.tracing, rt.OnFailure = rt.Now, &tracing{}, rt.traceFailure
	if rt.Explorer != nil {
		rt.Explorer = tracedExplorer{rt.Explorer, rt}
	}
}

// EndTrace notes the windows that are still open, when the test has ended.
func (rt *Runtime) EndTrace() { rt.Trace.Left = rt.openWindows() }

func (rt *Runtime) openWindows() (open []trace.Event) {
	for _, n := range rt.nodes {
		if w, ok := n.operator.(Windowed); ok && n.subtasks != nil {
			open = append(open, w.OpenWindows()...)
		}
	}
	return open
}

// TraceRestored follows the loading of a checkpoint or a savepoint.
func (rt *Runtime) TraceRestored() {
	if rt.Trace.Drawn() {
		for _, e := range rt.openWindows() {
			rt.Trace.Add(e)
		}
	}
}

// Trace notes an event of the node that needs no more than its kind.
func (n *Node) Trace(kind trace.Kind) { n.Runtime.Trace.Mark(kind, n.ID) }

// TraceTimer notes a timer of the user's. at is its event time, or none if it is on the clock.
func (n *Node) TraceTimer(text string, at int64) {
	n.Runtime.Trace.Add(trace.Event{Kind: trace.Timer, Node: n.ID, Text: text, At: at})
}

// traceFailure notes the error that has ended a step. One that no operator had a part in
// may have come before the step was noted.
func (rt *Runtime) traceFailure(verb string, err error) {
	run, e := rt.Trace, trace.Event{Kind: trace.Error, Node: -1, Text: err.Error()}
	if run.Failure == "" {
		run.Failure = e.Text
	}
	if n := rt.tracing.blamed; n != nil {
		e.Node = n.ID
	}
	if rt.tracing.blamed = nil; e.Node < 0 || rt.Over {
		run.Follow(0, func() string { return verb })
	}
	run.Add(e)
}

// blame is Loop.Blame for a node.
func (n *Node) blame(who string) {
	if t := n.Runtime.tracing; t != nil && t.blamed == nil {
		t.blamed = n
	}
	n.Runtime.Blame(who)
}

// TraceNodes notes the graph, when the pipeline starts.
func (rt *Runtime) TraceNodes() {
	if rt.Trace == nil {
		return
	}
	for _, n := range rt.nodes {
		rt.Trace.Nodes = append(rt.Trace.Nodes, trace.Node{Kind: n.Kind, Name: n.Name, Site: n.site.String(), Sink: n.Role != Transform, Origin: n.givesTime()})
	}
}

// TraceStep precedes a step of the test on a node, or with -1 on the harness.
func (rt *Runtime) TraceStep(node int, step fmt.Stringer) { rt.traceStep(trace.Step, node, step) }

// TraceSequel precedes a step that the test has not just taken, such as one delivered again.
func (rt *Runtime) TraceSequel(step fmt.Stringer) { rt.traceStep(trace.Sequel, -1, step) }

func (rt *Runtime) traceStep(kind trace.Kind, node int, step fmt.Stringer) {
	if rt.Trace != nil {
		e := trace.Event{Kind: kind, Node: node, Text: step.String()}
		rt.markMoved(&e, step)
		rt.Trace.Add(e)
	}
}

// markMoved says in the event of a step whether the Explorer inserted it, or what it went ahead of.
func (rt *Runtime) markMoved(e *trace.Event, step any) {
	if t := rt.tracing; t.moved != nil && t.moved == step {
		e.Moved, e.Key, t.moved = true, t.overtaken.String(), nil
	} else if e.Kind == trace.Step && e.Node < 0 {
		e.Moved, t.inserting = t.inserting || rt.Restart.Inserted, false
	}
}

// deliver runs the delivery of an item that the step cause has left on the wire.
func (w *wire) deliver(item schedule.Step, cause int, deliver func()) {
	rt := w.to.Node.Runtime
	if rt.Trace == nil {
		deliver()
		return
	}
	run, before := rt.Trace, rt.Trace.Cause()
	e := trace.Event{Kind: trace.Sequel, Node: -1, Cause: cause}
	if rt.markMoved(&e, item); e.Moved {
		e.Text = item.String()
		run.Add(e)
	} else {
		run.Follow(cause, item.String)
	}
	deliver()
	run.Follow(before, nil)
}

// tracedExplorer notes the choices that leave the test's order.
type tracedExplorer struct {
	Explorer
	rt *Runtime
}

func (e tracedExplorer) Order(ready []*schedule.Lane) int {
	choice := e.Explorer.Order(ready)
	if t := e.rt.tracing; choice != 0 {
		t.moved, t.overtaken = ready[choice].Head(), ready[0].Head()
	}
	return choice
}

// Note gives a step of its own to what is moved and would otherwise have none: the end of an input.
func (e tracedExplorer) Note(step interface{ String() string }) {
	e.Explorer.Note(step)
	switch step.(type) {
	case InputStep, *heldRecord, *heldSignal:
	case schedule.Step:
		e.rt.TraceSequel(step)
	}
}

func (e tracedExplorer) Tie(n int, describe func(int) string) int {
	choice := e.Explorer.Tie(n, describe)
	if choice != 0 {
		e.chose(describe(choice) + ", out of turn")
	}
	return choice
}

func (e tracedExplorer) Fault() (checkpoint, crash bool) {
	e.rt.tracing.inserting, crash = e.Explorer.Fault()
	return e.rt.tracing.inserting, crash
}

func (e tracedExplorer) Fail(describe func() string) bool {
	fails := e.Explorer.Fail(describe)
	if fails {
		e.chose(describe())
	}
	return fails
}

// Tell leaves out what services do, which they note themselves.
func (e tracedExplorer) Tell(line fmt.Stringer, moved bool) {
	e.Explorer.Tell(line, moved)
	if text, ok := line.(Text); ok && moved {
		e.chose(string(text))
	}
}

func (e tracedExplorer) chose(what string) {
	e.rt.Trace.Add(trace.Event{Kind: trace.Chosen, Node: -1, Text: what, Moved: true})
}

// traceWatermark notes the watermark of a sink, or of an operator where streams meet, once
// all its subtasks have reached it.
func (n *Node) traceWatermark(at int64) {
	run, sink := n.Runtime.Trace, n.Role != Transform
	merges := n.Origins == nil && (len(n.inlets) > 1 || len(n.inlets[0].from.outlets) > 1)
	if !sink && !merges || n.Watermark() != at {
		return
	}
	if run.Add(trace.Event{Kind: trace.Level, Node: n.ID, At: at}); sink && at > n.traced {
		run.Add(trace.Event{Kind: trace.Watermark, Node: n.ID, At: at})
	}
}

// level is what a subtask of an origin has last sent.
type level struct {
	at         int64
	sent, idle bool
}

// traceLevel notes a signal that an origin sends. With several subtasks, the picture shows
// what a receiver would make of them all.
func (s *Subtask) traceLevel(signal valve.Signal) {
	n := s.Node
	if n.Origins == nil || signal.Kind == valve.End {
		return
	}
	if s.level.idle = signal.Kind == valve.Idle; signal.Kind == valve.Watermark {
		s.level.at, s.level.sent = signal.At, true
	}
	merged := level{at: none, sent: true, idle: true}
	for _, other := range n.subtasks {
		at := none
		if other.level.sent {
			at = other.level.at
		}
		switch {
		case !other.level.idle && (merged.idle || at < merged.at):
			merged.at, merged.idle = at, false
		case merged.idle:
			merged.at = max(merged.at, at)
		}
	}
	n.Runtime.Trace.Add(trace.Event{Kind: trace.Level, Node: n.ID, At: merged.at, Idle: merged.idle})
}

// givesTime reports whether the node makes event times and watermarks of its own. Async is
// an origin only in that it may hold those of its input back.
func (n *Node) givesTime() bool { return n.Origins != nil && n.Kind != "async" }

// traceStamps has emit's records noted, if it is here that they get their event time.
func (n *Node) traceStamps(emit Emit) Emit {
	run := n.Runtime.Trace
	if !run.Drawn() || !n.givesTime() {
		return emit
	}
	return func(record any, stamp Stamp) {
		if run.Drawn() {
			run.Add(trace.Event{Kind: trace.Sent, Node: n.ID, Text: show.Brief(Value(record)), At: stamp.At})
		}
		emit(record, stamp)
	}
}

// traceLate notes a record that came too late for the node.
func (n *Node) traceLate(kind trace.Kind, record any, at int64) {
	var window *trace.Window
	if w, ok := n.operator.(Windowed); ok {
		window = w.LateWindow()
	}
	if window == nil {
		window = &trace.Window{Start: none, End: none}
	}
	window.Watermark = n.Running().Watermark
	n.Runtime.Trace.Add(trace.Event{Kind: kind, Node: n.ID, Text: show.Value(Value(record)), At: at, Window: window})
}
