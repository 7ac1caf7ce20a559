package pairing

// Matching pairs each element with at most one of the other side.
type Matching struct {
	problem       Problem
	gotOf, wantOf []link
	size          int
	maximum       bool // known to be
	short         bool // known to leave a want over, even when it is maximum
	search        *search
}

// Propose returns the pairs that the hints lead to, in linear time but for
// sorting ranks.
func Propose(p Problem) *Matching {
	links := make([]link, p.Wants+p.Gots)
	m := &Matching{problem: p, gotOf: links[:p.Wants], wantOf: links[p.Wants:]}
	hints := p.Hints
	if len(hints) == 0 {
		hints = []Hashes{{}}
	}
	thorough := true
	for family := range p.families() {
		for i := range hints {
			if m.size < min(p.Wants, p.Gots) {
				thorough = m.propose(&hints[i], family) && thorough
			}
		}
	}
	m.maximum = m.size == min(p.Wants, p.Gots) || p.Transitive && thorough
	return m
}

// patience is how many gots a want turns down before it leaves the rest of its
// chain to the search.
const patience = 8

// propose reports whether every want that stays unpaired saw its whole chain.
func (m *Matching) propose(h *Hashes, family int) (thorough bool) {
	p := &m.problem
	free := newIndex(p.Gots, h.gots(family), byRank(h.GotRanks), m.wantOf)
	wants := byRank(h.WantRanks)
	thorough = true
	for i := range p.Wants {
		w := wants.at(i)
		if m.gotOf[w] != 0 || p.family(w) != family {
			continue
		}
		for l, refused := free.chain(h.want(w)), 0; *l != 0; {
			g := l.got()
			if p.Relation.Match(w, g) {
				*l = free.next[g]
				m.pair(w, g)
				m.size++
				break
			}
			if h.GotRanks != nil && h.GotRanks[g] < h.WantRanks[w] {
				*l = free.next[g] // later wants are further from it still
			} else if l, refused = &free.next[g], refused+1; refused == patience {
				thorough = false
				break
			}
		}
	}
	return thorough
}

func (m *Matching) pair(w, g int) { m.gotOf[w], m.wantOf[g] = link(g+1), link(w+1) }

// Size counts the pairs.
func (m *Matching) Size() int { return m.size }

// Leftovers lists the elements without a partner.
func (m *Matching) Leftovers() (wants, gots []int) {
	return unlinked(m.gotOf, m.size), unlinked(m.wantOf, m.size)
}

func unlinked(links []link, linked int) []int {
	list := make([]int, 0, len(links)-linked)
	for i, l := range links {
		if l == 0 {
			list = append(list, i)
		}
	}
	return list
}

// PairsEveryWant reports whether a maximum matching leaves no want over. It is
// undecided if finding out would take more than budget comparisons.
func (m *Matching) PairsEveryWant(budget int) (yes, decided bool) {
	m.short = m.short || m.problem.Wants > m.problem.Gots
	decided = m.improve(budget, true)
	return m.size == m.problem.Wants, decided
}

// Maximize reports whether it could make the matching a maximum one within
// budget comparisons.
func (m *Matching) Maximize(budget int) bool { return m.improve(budget, false) }

func (m *Matching) improve(budget int, untilShort bool) (finished bool) {
	for !m.maximum && (!untilShort || !m.short) {
		if m.search == nil {
			m.search = newSearch(m)
		}
		s := m.search
		for s.root < m.problem.Wants && m.gotOf[s.root] != 0 {
			s.root++
		}
		if s.root == m.problem.Wants || m.size == m.problem.Gots {
			m.maximum = true
			break
		}
		s.budget = budget
		switch {
		case s.augment():
			m.size++
		case s.budget < 0:
			return false
		default:
			m.short = true // a want without an augmenting path never gets one
		}
		s.root, budget = s.root+1, s.budget
	}
	return true
}
