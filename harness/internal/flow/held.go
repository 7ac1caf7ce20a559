package flow

import (
	"cmp"
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Explorer steers one run of a test that is run many times.
type Explorer interface {
	schedule.Chooser
	// Scripted hears of each input step as the test takes it.
	Scripted(step schedule.Step)
	// Crashes reports whether Fault is to be asked.
	Crashes() bool
	// Watching reports whether emitted records are checked for changes when the
	// run ends, and how many of a node's latest also around each of its calls.
	Watching() (watching bool, closely int)
	// Changed hears that one of this many records was changed by someone.
	Changed(records int)
}

// InputStep is a step on an input that is not delivered at once.
type InputStep interface {
	schedule.Step
	// Replay delivers the step again, after a crash.
	Replay()
	// Withdraw takes back a step that will never be delivered.
	Withdraw()
	// Lane is its partition's, under an Explorer. Steps without one do not race.
	Lane() *schedule.Lane
}

// Holding reports whether input steps must go through Hold.
func (rt *Runtime) Holding() bool { return rt.scheduler != nil }

func (rt *Runtime) holdSteps() {
	if rt.scheduler != nil {
		return
	}
	rt.scheduler = &schedule.Scheduler{}
	if rt.Explorer != nil {
		rt.scheduler.Chooser = rt.Explorer
		if rt.Explorer.Crashes() {
			rt.scheduler.BeforeInput = rt.maybeCrash
		}
	}
}

// Hold queues an input step, whose Item is item. Release must follow.
func (rt *Runtime) Hold(item *schedule.Item, step InputStep) {
	lane := cmp.Or(step.Lane(), &rt.script)
	lane.Input = true
	rt.scheduler.Hold(lane, item, step, false)
	if rt.Explorer != nil {
		rt.Explorer.Scripted(step)
	}
}

// Release delivers what was held, unless that is the Explorer's to decide.
func (rt *Runtime) Release() {
	if rt.scheduler == nil {
		return
	}
	if rt.scheduler.NextCall(); rt.Explorer == nil {
		rt.settle()
	}
}

func (rt *Runtime) settle() {
	if rt.scheduler != nil {
		rt.scheduler.Drain(true)
	}
}

// Flush delivers what is on the wires, for an operator that emits on its own.
func (rt *Runtime) Flush() {
	if rt.Explorer != nil {
		rt.scheduler.Drain(false)
	}
}

// Delivering is called by each InputStep before it first takes effect. It
// reports whether the step is being kept for Replay.
func (n *Node) Delivering(step InputStep) (logged bool) {
	rt := n.Runtime
	rt.traceStep(n.ID, step)
	if rt.recovery.restores == nil {
		return false
	}
	rt.recovery.log = append(rt.recovery.log, step)
	return true
}

func (rt *Runtime) traceStep(node int, step fmt.Stringer) {
	if rt.Trace != nil {
		rt.Trace.Add(trace.Event{Kind: trace.Step, Node: node, Text: step.String(), At: rt.now})
	}
}

type text string

func (t text) String() string { return string(t) }

// note records a step on the harness itself.
func (rt *Runtime) note(step fmt.Stringer) {
	rt.traceStep(-1, step)
	if rt.Explorer != nil {
		rt.Explorer.Note(step)
	}
}

// race is what the order of a subtask's incoming items can change.
type race struct {
	known   bool
	matters bool           // a merge is here or downstream
	races   bool           // it is here, or downstream with no fork on the way
	next    *schedule.Lane // the one racing lane out
}

// PlanLane prepares a lane that feeds s, once all of s's emitters exist.
// merges says that other lanes do too.
func (s *Subtask) PlanLane(lane *schedule.Lane, merges bool) {
	if !s.race.known {
		var out []*wire
		for i := range s.wires {
			if s.wires[i].to.race.matters {
				out = append(out, &s.wires[i])
			}
		}
		// Unconnected inputs can still race through what their functions share.
		merges = merges || len(s.Node.inputs) == 0 && len(out) == 0 && s.Node.Runtime.count(isSource) > 1
		s.race = race{known: true, matters: merges || len(out) > 0}
		if len(out) == 1 && out[0].lane.Races {
			s.race.next = out[0].lane
		}
		s.race.races = merges || s.race.next != nil
	}
	s.Node.Runtime.lanes++
	lane.ID, lane.Races, lane.Next = s.Node.Runtime.lanes, s.race.races, s.race.next
}

func isSource(n *Node) bool { return len(n.inputs) == 0 }
func isEffect(n *Node) bool { return n.Role == Effect }

func (rt *Runtime) count(is func(*Node) bool) (count int) {
	for _, n := range rt.nodes {
		if is(n) {
			count++
		}
	}
	return count
}

func (s *Subtask) newLane() *schedule.Lane {
	n, lane := s.Node, &schedule.Lane{}
	s.PlanLane(lane, len(n.inputs) > 1 || n.channel(0, len(n.inputs[0])) > 1 ||
		n.Role != Transform && n.width() > 1 || n.Role == Effect && n.Runtime.count(isEffect) > 1)
	return lane
}

type heldRecord[T any] struct {
	schedule.Item
	wire  *wire
	port  Emit[T]
	value T
	stamp Stamp
}

func held[T any](w wire, port Emit[T]) Emit[T] {
	scheduler := w.to.Node.Runtime.scheduler
	return func(v T, stamp Stamp) {
		r := &heldRecord[T]{wire: &w, port: port, value: v, stamp: stamp}
		scheduler.Hold(w.lane, &r.Item, r, false)
	}
}

func (r *heldRecord[T]) Deliver() {
	r.wire.to.Node.watch(func() { r.port(r.value, r.stamp) })
}

func (r *heldRecord[T]) String() string {
	return r.wire.describe(show.Value(r.value) + trace.At(r.stamp.At))
}

type heldSignal struct {
	schedule.Item
	wire   *wire
	signal valve.Signal
}

func (w *wire) holdSignal(signal valve.Signal) {
	s := &heldSignal{wire: w, signal: signal}
	n := w.to.Node
	n.Runtime.scheduler.Hold(w.lane, &s.Item, s, signal.Kind == valve.End || n.Role != Transform)
}

func (s *heldSignal) Deliver() {
	w := s.wire
	w.to.Node.watch(func() { w.to.receive(w.input, w.channel, s.signal) })
}

func (s *heldSignal) String() string { return s.wire.describe(DescribeSignal(s.signal)) }

func (w *wire) describe(what string) string {
	from := w.from.node.Label()
	if isSource(w.from.node) && w.from.node.Name != "" {
		from = w.from.node.Name
	}
	return fmt.Sprintf("%s%s: %s reaches %s%s", from, w.from.node.subtask(w.sender), what, w.to.Node.Label(), w.to.Node.subtask(w.to.Index))
}

func (n *Node) subtask(index int) string {
	if len(n.subtasks) == 1 {
		return ""
	}
	return fmt.Sprintf(" subtask %d", index)
}

// DescribeRecord is the step that sends v. Transcripts store this text.
func DescribeRecord(v any, at int64) string { return "send " + show.Value(v) + trace.At(at) }

// DescribeSignal is the step that sends s. Transcripts store this text.
func DescribeSignal(s valve.Signal) string {
	if s.Kind == valve.Watermark {
		return "watermark " + show.Time(millis.Time(s.At))
	}
	return [...]string{valve.Idle: "idle", valve.Active: "wake", valve.End: "close"}[s.Kind]
}
