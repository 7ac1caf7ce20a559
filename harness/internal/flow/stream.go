package flow

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/trace"
)

// Stream is the outlets whose records a consumer takes: one, or several after a union.
type Stream struct {
	records reflect.Type
	outlets []*Outlet
}

// Runtime is the one that the stream belongs to.
func (s *Stream) Runtime() *Runtime { return s.outlets[0].node.Runtime }

// Type is that of the stream's records.
func (s *Stream) Type() reflect.Type { return s.records }

// Operator is the one that emits the stream, or nil after a union.
func (s *Stream) Operator() Operator {
	if len(s.outlets) > 1 {
		return nil
	}
	return s.outlets[0].node.operator
}

// Single reports whether the stream comes from a node with one subtask at any
// parallelism. As in Flink, a union takes after its first stream.
func (s *Stream) Single() bool { return s.outlets[0].node.Single }

// Typed is a Stream of T. It has nothing exported, since public types embed it.
type Typed[T any] Stream

func (s *Typed[T]) stream(*T) *Stream { return (*Stream)(s) }

// Streamer is a *Typed, or anything that embeds one.
// It is an alias, since users' packages compile a wrapper for the method of each named interface.
type Streamer[T any] = interface{ stream(*T) *Stream }

// StreamOf returns the stream behind s.
//
//go:noinline
func StreamOf[T any](s Streamer[T]) *Stream {
	if s == nil {
		return (*Stream)(nil).Checked()
	}
	return s.stream(nil).Checked()
}

// Checked returns s, and panics if that is nil, since there is no test to report to.
//
//go:noinline
func (s *Stream) Checked() *Stream {
	if s == nil {
		panic("harness: the stream is nil; pass what Source or an operator returned, which under Ginkgo means building the pipeline in BeforeEach or It")
	}
	return s
}

// Union merges one or more streams. As in Flink it is no operator, only more
// wires into the next one. ok is false if they belong to several runtimes.
func Union(streams []*Stream) (union *Stream, ok bool) {
	if len(streams) == 0 {
		panic("harness: Union: there are no streams; pass at least one")
	}
	union, ok = &Stream{records: streams[0].records}, true
	for _, s := range streams {
		ok = ok && s.Runtime() == streams[0].Runtime()
		union.outlets = append(union.outlets, s.outlets...)
	}
	return union, ok
}

// Outlet is one output of a node.
type Outlet struct {
	node  *Node
	emit  Emit   // for the subtask that is running
	emits []Emit // for each
	// Gave counts the records emitted.
	Gave int

	stream Stream
	side   string // "" for the main output
	edges  []*edge
	// Room for the usual one of each, which saves a small test the allocations.
	self [1]*Outlet
	only [1]Emit
	edge [1]*edge
}

// Outlet adds an output for records of type t. side describes it, unless it is the main one.
func (n *Node) Outlet(t reflect.Type, side string) *Outlet {
	o := &Outlet{node: n, side: side}
	o.self[0], o.stream, o.edges = o, Stream{t, o.self[:]}, o.edge[:0]
	n.outlets = append(n.outlets, o)
	return o
}

// OutletOf adds the main output, for records like this one.
//
//go:noinline
func (n *Node) OutletOf(record any) *Outlet { return n.Outlet(reflect.TypeOf(record).Elem(), "") }

// Node is whose outlet it is.
func (o *Outlet) Node() *Node { return o.node }

// Stream is the outlet as consumers see it.
func (o *Outlet) Stream() *Stream { return &o.stream }

// Consumed reports whether anything takes the outlet's records.
func (o *Outlet) Consumed() bool { return len(o.edges) > 0 }

// Emit sends a record from the subtask that is running.
func (o *Outlet) Emit(record any, stamp Stamp) {
	o.Gave++
	o.emit(record, stamp)
}

// Emitter returns the function that sends a subtask's records until the next crash.
// It does not count them in Gave.
func (o *Outlet) Emitter(s *Subtask) Emit { return o.emits[s.Index] }

// edge is one outlet feeding one inlet.
type edge struct {
	from   *Outlet
	to     *Inlet
	index  int // among the inlet's edges
	traced *trace.Edge
}

// straight edges join each subtask to the one with its own index, as Flink does
// between operators of equal parallelism. The others join all to all.
func (e *edge) straight() bool { return e.to.route == nil && e.from.node.width() == e.to.node.width() }

// Router picks the subtask for a record at one of a node's inputs.
type Router interface {
	Route(input int, record any) (subtask int)
}

// Broadcast is the Router that sends each record to every subtask.
type Broadcast struct{}

// Route implements Router.
func (Broadcast) Route(int, any) int { return everyone }

const everyone = -1

// Inlet is one input of a node.
type Inlet struct {
	node  *Node
	index int
	from  *Stream
	route Router
	edges []edge
	ports []Emit // for each subtask
	// Room for the usual one of each.
	edge [1]edge
	port [1]Emit
}

// Inlet adds an input. route picks a record's subtask; if it is nil, records keep to
// their subtask or are dealt in turn.
func (n *Node) Inlet(from *Stream, route Router) *Inlet {
	in := &Inlet{node: n, index: len(n.inlets), from: from, route: route}
	if in.edges = in.edge[:]; len(from.outlets) > 1 {
		in.edges = make([]edge, len(from.outlets))
	}
	for i, o := range from.outlets {
		in.edges[i] = edge{from: o, to: in, index: i}
		o.edges = append(o.edges, &in.edges[i])
	}
	n.inlets = append(n.inlets, in)
	return in
}

// Bind says what a subtask does with this input's records. Subtasks go in order.
func (in *Inlet) Bind(s *Subtask, port Emit) {
	if s.Index == 0 {
		in.ports = in.port[:0]
	}
	in.ports = append(in.ports, port)
}

// channel is the first of the inlet's valve channels that belong to an edge.
// For the number of edges, it is the number of channels.
func (in *Inlet) channel(edge int) (first int) {
	for i := range edge {
		if e := &in.edges[i]; e.straight() {
			first++
		} else {
			first += e.from.node.width()
		}
	}
	return first
}

func (in *Inlet) channels() int { return in.channel(len(in.edges)) }

// feeders returns the outlets that feed the node.
func (n *Node) feeders() (outlets []*Outlet) {
	for _, in := range n.inlets {
		outlets = append(outlets, in.from.outlets...)
	}
	return outlets
}
