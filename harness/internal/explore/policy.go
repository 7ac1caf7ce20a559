package explore

import (
	"math/rand/v2"

	"github.com/streamtest/streamtest/harness/internal/schedule"
)

type kind uint8

const (
	order kind = iota
	tie
	fault // the choices are how many of checkpoint and crash happen here
)

// point is a place where a run asks its policy. One of width 1 is no decision,
// and shares its index with the next.
type point struct {
	kind         kind
	index, width int
	lanes        []*schedule.Lane
}

// mapped is a point of the script, kept after its lanes have moved on.
type mapped struct {
	kind               kind
	index, width, lane int
}

func (p point) mapped() mapped {
	m := mapped{kind: p.kind, index: p.index, width: p.width}
	if p.kind == order {
		m.lane = p.lanes[0].ID
	}
	return m
}

// policy makes a run's choices.
type policy interface{ choose(p point) int }

// listed gives each decision's choice. Those past its end are the script's.
type listed []int32

func (l listed) choose(p point) int {
	if p.index < len(l) {
		return int(l[p.index])
	}
	return 0
}

// single departs from the script at one decision.
type single struct{ index, choice int }

func (s single) choose(p point) int {
	if p.index == s.index {
		return s.choice
	}
	return 0
}

// delayed lets span steps overtake the one that is next at a decision.
type delayed struct{ index, lane, span int }

func (d *delayed) choose(p point) int {
	if p.kind != order || p.index < d.index || p.width < 2 || d.span == 0 {
		return 0
	}
	d.span--
	if p.lanes[0].ID == d.lane {
		return 1
	}
	return 0
}

// crashed takes a checkpoint at a decision and crashes span steps later.
type crashed struct{ index, span int }

func (c *crashed) choose(p point) int {
	if p.kind != fault || p.index < c.index {
		return 0
	}
	if p.index > c.index {
		c.span--
	}
	if p.index == c.index || c.span == 0 {
		return 1
	}
	return 0
}

// moves yields each way to move one step of the script, or to put in a
// checkpoint and a crash, shortest moves first.
func (r *run) moves(yield func(policy) bool) {
	reach := make([]int, len(r.points))
	longest := 0
	var orders, faults int   // how many come after this point
	ownNext := map[int]int{} // for a lane, the value of orders at its next step
	for i := len(r.points) - 1; i >= 0; i-- {
		switch p := r.points[i]; p.kind {
		case order:
			// A step can be overtaken until the next of its own lane is due.
			if reach[i] = orders - ownNext[p.lane]; p.width < 2 {
				reach[i] = 0
			}
			orders++
			ownNext[p.lane] = orders
		case fault:
			reach[i] = faults
			faults++
		}
		longest = max(longest, reach[i])
	}
	for span := 0; span <= longest; span++ {
		for i, p := range r.points {
			for _, move := range p.moves(span, reach[i]) {
				if !yield(move) {
					return
				}
			}
		}
	}
}

func (p mapped) moves(span, reach int) (moves []policy) {
	switch {
	case span > reach:
	case p.kind == fault && span == 0:
		return []policy{single{p.index, 2}}
	case p.kind == fault:
		return []policy{&crashed{p.index, span}}
	case span == 0:
		for choice := 1; choice < p.width; choice++ {
			moves = append(moves, single{p.index, choice})
		}
	case span > 1: // a span of 1 is a move of the next step, made above
		return []policy{&delayed{p.index, p.lane, span}}
	}
	return moves
}

// seeded chooses at random, but never a branch that has been run to its end.
// Each run draws its own manner, since an even choice at every step seldom
// stays near the script or lets one lane fall far behind.
type seeded struct {
	rng    *rand.Rand
	at     *branch // nil once the run has left the known ones
	depart float64 // the chance of leaving the script at a decision
	stay   float64 // the chance of keeping to the last lane
	fail   float64
	lane   int
}

func newSeeded(rng *rand.Rand, root *branch, decisions int) *seeded {
	s := &seeded{rng: rng, at: root, depart: 1, fail: 3 / float64(decisions+3)}
	switch rng.IntN(4) {
	case 0:
		s.depart = s.fail
	case 1:
		s.stay = 0.6
	case 2:
		s.stay = 0.9
	}
	return s
}

func (s *seeded) choose(p point) int {
	if p.width < 2 {
		return 0
	}
	choice := s.draw(p)
	if s.at != nil {
		choice, s.at = s.at.unfinished(choice)
	}
	if choice < len(p.lanes) {
		s.lane = p.lanes[choice].ID
	}
	return choice
}

func (s *seeded) draw(p point) int {
	chance := s.depart
	if p.kind == fault {
		chance = s.fail
	}
	if s.stay > 0 && s.rng.Float64() < s.stay {
		for i, l := range p.lanes {
			if l.ID == s.lane {
				return i
			}
		}
	}
	if chance == 1 || s.rng.Float64() < chance {
		return s.rng.IntN(p.width)
	}
	return 0
}
