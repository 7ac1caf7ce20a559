package flow

import (
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

// wire joins two subtasks and keeps the order of all that it carries.
type wire struct {
	from           *output
	sender         int
	to             *Subtask
	input, channel int
	lane           *schedule.Lane // nil if the wire is a direct call
}

// Emitter lays the wires from one subtask's side of the outlet and returns the
// function that sends a record down them.
func (o *Outlet[T]) Emitter(s *Subtask) Emit[T] {
	var emit Emit[T]
	for i := range o.links {
		link := &o.links[i]
		if link.inlet.node.operator == nil || link.inlet.node.Runtime != o.node.Runtime {
			continue // it was refused
		}
		first, next := emit, o.connect(s, link)
		if first == nil {
			emit = next
		} else {
			emit = func(v T, stamp Stamp) {
				first(v, stamp)
				next(v, stamp)
			}
		}
	}
	if emit == nil {
		emit = func(T, Stamp) {}
	}
	return watched(o.node, emit)
}

func (o *Outlet[T]) connect(s *Subtask, link *connection[T]) Emit[T] {
	in, rt := link.inlet, o.node.Runtime
	targets, ports := in.node.subtasks, in.ports
	channel := in.node.channel(in.input, link.index)
	if in.node.inputs[in.input][link.index].straight() {
		targets, ports = targets[s.Index:s.Index+1], ports[s.Index:s.Index+1]
	} else {
		channel += s.Index
	}
	if rt.Explorer != nil {
		ports = append([]Emit[T](nil), ports...)
	}
	for i, to := range targets {
		w := wire{from: &o.output, sender: s.Index, to: to, input: in.input, channel: channel}
		if rt.Explorer != nil {
			w.lane = to.newLane()
			ports[i] = held(w, ports[i])
		}
		s.wires = append(s.wires, w)
	}
	emit := distribute(ports, in.route, s.Index)
	if rt.Trace == nil {
		return emit
	}
	if link.traced == nil {
		link.traced = &trace.Edge{From: o.node.ID, To: in.node.ID, Output: o.side}
		rt.Trace.Edges = append(rt.Trace.Edges, link.traced)
	}
	return func(v T, stamp Stamp) {
		link.traced.Records++
		emit(v, stamp)
	}
}

func distribute[T any](ports []Emit[T], route func(T) int, first int) Emit[T] {
	if len(ports) == 1 {
		return ports[0]
	}
	if route == nil {
		turn := first % len(ports)
		return func(v T, stamp Stamp) {
			port := ports[turn]
			if turn++; turn == len(ports) {
				turn = 0
			}
			port(v, stamp)
		}
	}
	return func(v T, stamp Stamp) {
		if i := route(v); i != Everyone {
			ports[i](v, stamp)
			return
		}
		for _, port := range ports {
			port(v, stamp)
		}
	}
}
