package flow

// Gatherer is the emit function that a user's function is given: it stamps what
// it takes, and works only until that function returns.
type Gatherer[T any] struct {
	Emit  func(T)
	stamp Stamp
	open  bool
}

// NewGatherer returns a gatherer that sends to emit, one subtask's side of o.
func NewGatherer[T any](o *Outlet[T], emit Emit[T]) *Gatherer[T] {
	g := &Gatherer[T]{}
	g.Emit = func(v T) {
		if !g.open {
			o.node.UsedLate("emit")
			return
		}
		o.Gave++
		emit(v, g.stamp)
	}
	return g
}

// Begin precedes a call of the user's function.
func (g *Gatherer[T]) Begin(stamp Stamp) {
	g.stamp.At, g.open = stamp.At, true
	if g.stamp.Origin != stamp.Origin { // mostly the same, and a pointer is dear to store
		g.stamp.Origin = stamp.Origin
	}
}

// End follows it.
func (g *Gatherer[T]) End() { g.open = false }

// UsedLate is the mistake of keeping what a function was given for one call.
func (n *Node) UsedLate(what string) {
	n.Runtime.Misuse("%s: %s was used after the function that was given it had returned; use it within the call, or run goroutine code with package bubble", n.Label(), what)
}
