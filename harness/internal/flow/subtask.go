package flow

import (
	"slices"

	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/millis"
)

const none = millis.None

// Subtask is one instance of a node. It merges the signals of the wires that
// come in, and passes the result along every wire that goes out.
type Subtask struct {
	Node  *Node
	Index int
	// Watermark already has its new value when OnSignal hears of it.
	Watermark int64
	// OnSignal, if Open sets it, runs in place of Forward.
	OnSignal func(valve.Signal)
	// Generates says that the subtask makes its own watermarks, so those that
	// OnSignal hears of leave Watermark as it is.
	Generates bool
	// OnInput, if Open sets it, hears each input's signals before they are merged.
	OnInput func(input int, signal valve.Signal)

	ended bool          // it has passed the end of its input on
	gates []valve.Valve // one for each input and, if there are several, one after them
	wires []wire
	race  race
	level level // for a picture
	// Room for the usual one of each, which saves a small test the allocations.
	gate [1]valve.Valve
	wire [1]wire
}

func (n *Node) open() {
	n.Subtask, n.subtasks, n.traced, n.closed = 0, n.few.subtasks[:0], none, false
	for i := range n.width() {
		s := &Subtask{Node: n, Index: i, Watermark: none}
		if s.wires = s.wire[:0]; i == 0 || !n.sharesValves() {
			s.makeGates()
		}
		n.subtasks = append(n.subtasks, s)
	}
	for _, o := range n.outlets {
		o.lay(n.subtasks)
	}
	done := false
	defer func() {
		if !done {
			n.Blame("while opening")
		}
	}()
	n.operator.Open(n.subtasks)
	done = true
}

// sharesValves reports whether all subtasks hear the same signals at the same moment,
// so that the first can merge them for the rest. A watermark then costs in proportion
// to the parallelism, and not to its square.
func (n *Node) sharesValves() bool {
	return n.Runtime.Explorer == nil && !slices.ContainsFunc(n.inlets, func(in *Inlet) bool { return in.route == nil })
}

func (s *Subtask) makeGates() {
	inlets, rule := s.Node.inlets, valve.Wait
	if s.gates = s.gate[:0]; len(inlets) > 1 {
		s.gates = make([]valve.Valve, 0, len(inlets)+1)
	}
	for _, in := range inlets {
		s.gates = append(s.gates, valve.New(in.channels(), valve.Skip))
	}
	if s.Node.Unites {
		rule = valve.Skip
	}
	if len(inlets) > 1 {
		s.gates = append(s.gates, valve.New(len(inlets), rule))
	}
}

func (s *Subtask) receive(input, channel int, signal valve.Signal) {
	s.gates[input].Accept(channel, signal, func(merged valve.Signal) {
		if s.OnInput != nil {
			s.OnInput(input, merged)
		}
		if len(s.gates) == 1 {
			s.merged(merged)
		} else {
			s.gates[len(s.gates)-1].Accept(input, merged, s.merged)
		}
	})
}

func (s *Subtask) merged(signal valve.Signal) {
	s.Signal(signal)
	if all := s.Node.subtasks; len(all) > 1 && all[1].gates == nil {
		for _, other := range all[1:] {
			other.Signal(signal)
		}
	}
}

// Signal acts on a signal that is the subtask's own: merged, or a source's.
func (s *Subtask) Signal(signal valve.Signal) {
	switch {
	case s.ended:
	case s.OnSignal == nil:
		s.Send(signal)
	case s.Generates:
		s.OnSignal(signal)
	default:
		s.reach(signal)
		s.OnSignal(signal)
	}
}

// Send is Forward for a subtask that makes its own watermarks, and so moves its Watermark too.
func (s *Subtask) Send(signal valve.Signal) {
	if !s.ended {
		s.reach(signal)
		s.Forward(signal)
	}
}

func (s *Subtask) reach(signal valve.Signal) {
	n := s.Node
	if n.Subtask = s.Index; signal.Kind != valve.Watermark {
		return
	}
	s.Watermark = signal.At
	if n.Runtime.Trace != nil {
		n.traceWatermark(signal.At)
	}
}

// Forward sends a signal downstream, on the main and all side outputs. As in Flink,
// the subtask's processing-time timers are dropped once it has passed the end on.
func (s *Subtask) Forward(signal valve.Signal) {
	if s.Node.Runtime.Trace != nil {
		s.traceLevel(signal)
	}
	if rt := s.Node.Runtime; signal.Kind == valve.End {
		s.ended, s.Node.closed = true, !rt.Finishing
		rt.clocked = slices.DeleteFunc(rt.clocked, func(c Timers) bool { return c.Subtask() == s })
	}
	for i := range s.wires {
		if w := &s.wires[i]; w.lane == nil {
			w.to.receive(w.input, w.channel, signal)
		} else {
			w.holdSignal(signal)
		}
	}
}
