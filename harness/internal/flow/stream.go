package flow

import (
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/collect"
)

// Stamp is the event time and origin that travel with a value.
type Stamp = collect.Stamp

// Emit takes one record. In a plain run it is the next operator itself.
type Emit[T any] = func(v T, stamp Stamp)

// Stream is the outlets whose records a consumer takes: one, or several after a
// union. It has no exported method, since public types embed it.
type Stream[T any] struct {
	runtime *Runtime
	outlets []*Outlet[T]
}

// Streamer is anything that embeds a Stream.
type Streamer[T any] interface{ stream() Stream[T] }

func (s Stream[T]) stream() Stream[T] { return s }

// RuntimeOf returns the runtime of a stream.
func RuntimeOf[T any](s Streamer[T]) *Runtime {
	if s == nil || s.stream().runtime == nil {
		panic("harness: the stream is nil; pass what Source or an operator returned, which under Ginkgo means building the pipeline in BeforeEach or It")
	}
	return s.stream().runtime
}

// Union merges one or more streams. As in Flink it is no operator, only more
// wires into the next one. ok is false if they belong to several runtimes.
func Union[T any, S Streamer[T]](streams []S) (union Stream[T], ok bool) {
	union.runtime, ok = RuntimeOf[T](streams[0]), true
	for _, s := range streams {
		ok = ok && RuntimeOf[T](s) == union.runtime
		union.outlets = append(union.outlets, s.stream().outlets...)
	}
	return union, ok
}

// output is the untyped part of an Outlet.
type output struct {
	node *Node
	side string // "" for the main output
	// Gave counts the records emitted, in operators that count Took.
	Gave int
}

// Outlet is one output of a node.
type Outlet[T any] struct {
	output
	self  [1]*Outlet[T]
	links []connection[T]
}

// Init attaches an outlet, which must not move afterwards, to its node.
// side describes it, unless it is the main one.
func (o *Outlet[T]) Init(n *Node, side string) {
	o.node, o.side, o.self[0] = n, side, o
}

// Stream is the outlet as consumers see it.
func (o *Outlet[T]) Stream() Stream[T] { return Stream[T]{o.node.Runtime, o.self[:]} }

// Consumed reports whether anything takes the outlet's records.
func (o *Outlet[T]) Consumed() bool { return len(o.links) > 0 }

// edge is one outlet feeding one input of a node.
type edge struct {
	from   *output
	to     *Node
	spread bool // records go by key or to all, so any subtask may reach any other
}

// straight edges join each subtask to the one with its own index, as Flink does
// between operators of equal parallelism. The others join all to all.
func (e edge) straight() bool { return !e.spread && e.from.node.width() == e.to.width() }

func (e edge) channels() int {
	if e.straight() {
		return 1
	}
	return e.from.node.width()
}

type connection[T any] struct {
	inlet  *Inlet[T]
	index  int // among the input's edges
	traced *trace.Edge
}

// Everyone is the Route that broadcasts.
const Everyone = -1

// Inlet is one input of a node.
type Inlet[T any] struct {
	node  *Node
	input int
	route func(T) int
	ports []Emit[T]
	// Room for the usual one edge and one port, which saves two allocations.
	edge [1]edge
	port [1]Emit[T]
}

// Init makes the inlet, which must not move afterwards, the node's next input.
// route picks a record's subtask; if nil, they stay straight or take turns.
func (in *Inlet[T]) Init(n *Node, from Streamer[T], route func(T) int) {
	RuntimeOf(from)
	in.node, in.input, in.route = n, len(n.inputs), route
	outlets := from.stream().outlets
	edges := in.edge[:0]
	for i, o := range outlets {
		edges = append(edges, edge{&o.output, n, route != nil})
		o.links = append(o.links, connection[T]{inlet: in, index: i})
	}
	n.inputs = append(n.inputs, edges)
}

// Bind says what a subtask does with this input's records. Subtasks go in order.
func (in *Inlet[T]) Bind(s *Subtask, port Emit[T]) {
	if s.Index == 0 {
		in.ports = in.port[:0]
	}
	in.ports = append(in.ports, port)
}
