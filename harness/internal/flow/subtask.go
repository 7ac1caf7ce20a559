package flow

import (
	"github.com/streamtest/streamtest/harness/internal/trace"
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

	gates []valve.Valve // one for each input, and then one between the two
	wires []wire
	race  race
}

func (n *Node) open() {
	n.subtasks = n.first[:]
	if n.width() > 1 {
		n.subtasks = make([]*Subtask, n.width())
	}
	for i := range n.subtasks {
		s := &Subtask{Node: n, Index: i, Watermark: none, gates: make([]valve.Valve, 0, max(2*len(n.inputs)-1, 0))}
		for input := range n.inputs {
			s.gates = append(s.gates, valve.New(n.channel(input, len(n.inputs[input])), valve.Skip))
		}
		if len(n.inputs) == 2 {
			rule := valve.Wait
			if _, ok := n.operator.(interface{ UnitesInputs() }); ok {
				rule = valve.Skip
			}
			s.gates = append(s.gates, valve.New(2, rule))
		}
		n.subtasks[i] = s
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

// channel is the first of an input's valve channels that belong to an edge.
func (n *Node) channel(input, edge int) (first int) {
	for _, e := range n.inputs[input][:edge] {
		first += e.channels()
	}
	return first
}

func (s *Subtask) receive(input, channel int, signal valve.Signal) {
	if len(s.Node.inputs) == 1 {
		s.gates[0].Accept(channel, signal, s.Signal)
		return
	}
	s.gates[input].Accept(channel, signal, func(merged valve.Signal) {
		s.gates[2].Accept(input, merged, s.Signal)
	})
}

// Signal acts on a signal that is the subtask's own: merged, or a source's.
func (s *Subtask) Signal(signal valve.Signal) {
	if signal.Kind == valve.Watermark {
		s.Watermark = signal.At
		if run := s.Node.Runtime.Trace; run != nil && s.Node.Watermark() == signal.At {
			run.Add(trace.Event{Kind: trace.Watermark, Node: s.Node.ID, At: signal.At})
		}
	}
	if s.OnSignal != nil {
		s.OnSignal(signal)
	} else {
		s.Forward(signal)
	}
}

// Forward sends a signal downstream, on the main and all side outputs.
func (s *Subtask) Forward(signal valve.Signal) {
	for i := range s.wires {
		if w := &s.wires[i]; w.lane == nil {
			w.to.receive(w.input, w.channel, signal)
		} else {
			w.holdSignal(signal)
		}
	}
}

// saveSignals copies the valves. The wires are empty at a checkpoint, so all
// channels of an edge agree and one of each serves at any parallelism.
func (n *Node) saveSignals() (restore func()) {
	first := n.subtasks[0]
	watermark, gates := first.Watermark, make([]valve.Valve, len(first.gates))
	if len(n.inputs) == 2 {
		gates[2] = first.gates[2].Clone()
	}
	for input, edges := range n.inputs {
		gates[input] = first.gates[input].Copy(len(edges), func(edge int) int { return n.channel(input, edge) })
	}
	return func() {
		for input, edges := range n.inputs {
			var edgeOf []int
			for i, e := range edges {
				for range e.channels() {
					edgeOf = append(edgeOf, i)
				}
			}
			for _, s := range n.subtasks {
				s.gates[input] = gates[input].Copy(len(edgeOf), func(channel int) int { return edgeOf[channel] })
			}
		}
		for _, s := range n.subtasks {
			if s.Watermark = watermark; len(n.inputs) == 2 {
				s.gates[2] = gates[2].Clone()
			}
		}
	}
}
