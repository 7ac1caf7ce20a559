package flow

import (
	"reflect"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

// wire joins two subtasks and keeps the order of all that it carries.
type wire struct {
	from           *Outlet
	sender         int
	to             *Subtask
	input, channel int
	lane           *schedule.Lane // nil if the wire is a direct call
}

// lay lays the wires from each subtask's side of the outlet.
func (o *Outlet) lay(subtasks []*Subtask) {
	o.emits = o.only[:0]
	for _, s := range subtasks {
		var emit Emit
		for _, e := range o.edges {
			if to := e.to.node; to.operator != nil && to.Runtime == o.node.Runtime { // or else it was refused
				emit = fork(emit, e.connect(s))
			}
		}
		if emit == nil {
			emit = func(any, Stamp) {}
		}
		o.emits = append(o.emits, o.node.traceStamps(emit))
	}
	if o.emit = o.emits[0]; len(subtasks) > 1 {
		o.emit = func(record any, stamp Stamp) { o.emits[o.node.Subtask](record, stamp) }
	}
}

func fork(first, next Emit) Emit {
	if first == nil {
		return next
	}
	return func(record any, stamp Stamp) {
		first(record, stamp)
		next(record, stamp)
	}
}

// connect lays the edge's wires from one subtask, and returns the function that
// sends a record down the right ones.
func (e *edge) connect(s *Subtask) Emit {
	in, rt := e.to, s.Node.Runtime
	targets, ports, channel := in.node.subtasks, in.ports, in.channel(e.index)
	switch {
	case e.straight():
		targets, ports = targets[s.Index:s.Index+1], ports[s.Index:s.Index+1]
	case in.node.sharesValves():
		targets, channel = targets[:1], channel+s.Index
	default:
		channel += s.Index
	}
	if rt.Explorer != nil {
		ports = slices.Clone(ports)
	}
	for i, to := range targets {
		w := wire{from: e.from, sender: s.Index, to: to, input: in.index, channel: channel}
		if rt.Explorer != nil {
			w.lane = to.newLane()
			ports[i] = held(w, ports[i])
		}
		s.wires = append(s.wires, w)
	}
	emit := e.distribute(ports, s.Index)
	if rt.Trace == nil {
		return emit
	}
	if e.traced == nil {
		e.traced = &trace.Edge{From: s.Node.ID, To: in.node.ID, Output: e.from.side}
		rt.Trace.Edges = append(rt.Trace.Edges, e.traced)
	}
	return func(record any, stamp Stamp) {
		e.traced.Records++
		emit(record, stamp)
	}
}

// distribute sends each record to its port. As between Flink's operators, the
// receiver gets a copy that no later change by anyone else can reach.
func (e *edge) distribute(ports []Emit, first int) Emit {
	rt, route := e.from.node.Runtime, e.to.route
	var copied any // nil if assignment is copy enough, or if the ports make their own
	if t := e.from.stream.records; rt.Explorer == nil && !rt.Copier.Flat(t) {
		copied = reflect.New(t).Interface()
	} else if len(ports) == 1 {
		return ports[0]
	}
	turn := first % len(ports)
	return func(record any, stamp Stamp) {
		chosen := ports
		switch {
		case len(ports) == 1:
		case route == nil:
			chosen = ports[turn : turn+1]
			if turn++; turn == len(ports) {
				turn = 0
			}
		default:
			if i := route.Route(e.to.index, record); i != everyone {
				chosen = ports[i : i+1]
			}
		}
		for _, port := range chosen {
			if copied == nil {
				port(record, stamp)
			} else {
				rt.Copy(copied, record)
				port(copied, stamp)
			}
		}
	}
}
