// Package upgrade moves the state of one pipeline's operators into those of another, by name.
package upgrade

import (
	"slices"
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
)

// stateful is an operator whose state a savepoint holds.
type stateful interface {
	Image() *keyed.Image
	Restore(image *keyed.Image, migrations keyed.Migrations)
}

// Busy is an operator that may hold records which a savepoint cannot.
type Busy interface {
	// InFlight counts them.
	InFlight() int
}

// Savepoint is the state of a pipeline's operators. Nothing changes it.
type Savepoint struct {
	at     int64 // the clock's time
	states []state
}

type state struct {
	node *flow.Node
	*keyed.Image
}

// Save takes a savepoint, as a step.
func Save(rt *driver.Driver) (*Savepoint, error) {
	s := &Savepoint{}
	return s, rt.Savepoint(func(nodes []*flow.Node) {
		s.at = rt.Now()
		for _, n := range nodes {
			switch op := n.Operator().(type) {
			case stateful:
				s.states = append(s.states, state{n, op.Image()})
			case Busy:
				if op.InFlight() > 0 {
					rt.Mistake("%s has requests in flight, which a savepoint cannot hold; call Advance until they have ended", n.Label())
				}
			}
		}
	})
}

// Restore starts a pipeline from the savepoint, as a step.
func (s *Savepoint) Restore(rt *driver.Driver, changes []Change) error {
	return rt.Restore(s.at, func(nodes []*flow.Node) {
		plans := s.plan(rt, changes)
		for i, saved := range s.states {
			name := saved.node.Name
			p := plans[name]
			if p != nil && p.discard {
				continue
			}
			if n := s.heir(rt, i, nodes); n != nil {
				if p == nil {
					p = &plan{rt: rt, name: name}
				}
				restore(n, saved.Image, p)
			}
		}
		for _, c := range changes {
			plans[c.Operator].checkUsed()
		}
	})
}

func restore(n *flow.Node, image *keyed.Image, p *plan) {
	done := false
	defer func() {
		if !done {
			n.Blame("")
		}
	}()
	n.Operator().(stateful).Restore(image, p)
	done = true
}

// heir returns the node that claims a state. It may be nil only if the state is empty.
func (s *Savepoint) heir(rt *driver.Driver, i int, nodes []*flow.Node) (heir *flow.Node) {
	saved := s.states[i]
	name := saved.node.Name
	if name == "" {
		if saved.Holds {
			rt.Mistake("%s has state in the savepoint, but no name to find it by; give it the same harness.Name in both jobs", saved.node.Label())
		}
		return nil
	}
	if slices.ContainsFunc(s.states[:i], func(other state) bool { return other.node.Name == name }) {
		rt.Mistake("two operators in the savepoint are named %q; give each operator with state its own name", name)
	}
	var names []string
	for _, n := range nodes {
		if _, ok := n.Operator().(stateful); !ok || n.Name == "" {
			continue
		}
		if names = append(names, n.Name); n.Name == name {
			if heir != nil {
				rt.Mistake("two operators are named %q; give each operator with state its own name", name)
			}
			heir = n
		}
	}
	if heir == nil && saved.Holds {
		rt.Mistake("no operator claims the state of %s, as those with state are named %s; give its successor harness.Name(%[3]q), or pass harness.Discard(%[3]q)", saved.node.Label(), list(names), name)
	}
	return heir
}

func list(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
