package pairing

import "slices"

// search looks for augmenting paths, breadth first.
type search struct {
	*Matching
	root   int // the want to search from; earlier ones are paired or hopeless
	budget int

	free   []index // for each family, the gots without a partner
	unseen []index // for each family, the gots that a path may still go through
	via    []link  // for each got that the search has reached, the want it came from
	undo   []unlinking
	queue  []int
}

type unlinking struct {
	at  *link
	got link
	new bool // the got was first reached here
}

func newSearch(m *Matching) *search {
	p := &m.problem
	s := &search{Matching: m, via: make([]link, p.Gots)}
	for family := range p.families() {
		s.free = append(s.free, newIndex(p.Gots, p.Sure.gots(family), nil, m.wantOf))
		s.unseen = append(s.unseen, newIndex(p.Gots, p.Sure.gots(family), nil, nil))
	}
	return s
}

// augment gives the root a partner, moving others along if need be.
func (s *search) augment() bool {
	s.queue, s.undo = append(s.queue[:0], s.root), s.undo[:0]
	found := s.takeFree(s.root)
	for i := 0; !found && i < len(s.queue) && s.budget >= 0; i++ {
		found = s.expand(s.queue[i])
	}
	// What a failed search reached leads to no free got, now or later, and stays out.
	if found || s.budget < 0 {
		for _, u := range slices.Backward(s.undo) {
			*u.at = u.got
			if u.new {
				s.via[u.got.got()] = 0
			}
		}
	}
	return found
}

func (s *search) match(w, g int) bool {
	s.budget--
	return s.problem.Relation.Match(w, g)
}

// expand reaches the paired gots that w matches, and asks their partners to move.
func (s *search) expand(w int) bool {
	unseen := &s.unseen[s.problem.family(w)]
	for l := unseen.chain(s.problem.Sure.want(w)); *l != 0 && s.budget >= 0; {
		g := l.got()
		seen := s.via[g] != 0 // through another family's chain
		if !seen && (s.wantOf[g] == 0 || !s.match(w, g)) {
			l = &unseen.next[g]
			continue
		}
		s.undo = append(s.undo, unlinking{l, *l, !seen})
		*l = unseen.next[g]
		if seen {
			continue
		}
		s.via[g] = link(w + 1)
		if partner := s.wantOf[g].got(); !s.problem.Relation.Twins(w, partner) {
			if s.takeFree(partner) {
				return true
			}
			s.queue = append(s.queue, partner)
		}
	}
	return false
}

// takeFree pairs w with a free got, if it matches one, and passes the got that
// it gives up back along the path to the root.
func (s *search) takeFree(w int) bool {
	free := &s.free[s.problem.family(w)]
	for l := free.chain(s.problem.Sure.want(w)); *l != 0 && s.budget >= 0; {
		switch g := l.got(); {
		case s.wantOf[g] != 0:
			*l = free.next[g]
		case !s.match(w, g):
			l = &free.next[g]
		default:
			for w != s.root {
				given := s.gotOf[w].got()
				s.pair(w, g)
				w, g = s.via[given].got(), given
			}
			s.pair(w, g)
			return true
		}
	}
	return false
}
