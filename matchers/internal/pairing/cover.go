package pairing

// Cover finds the gots that match any want, and one such want for each.
//
// It may make budget comparisons to find the first, and a further afterFirst
// for the rest. It is not complete if it ran out. A comparison that succeeds
// is free.
func Cover(p Problem, budget, afterFirst int) (wants, gots []int, complete bool) {
	wantOf, found := make([]link, p.Gots), false
	claim := func(h *Hashes, patience int) (withinBudget bool) {
		for family := range p.families() {
			free := newIndex(p.Gots, h.gots(family), nil, wantOf)
			for w := range p.Wants {
				for l, refused := free.chain(h.want(w)), 0; p.family(w) == family && *l != 0 && refused < patience; {
					if g := l.got(); p.Relation.Match(w, g) {
						if *l, wantOf[g] = free.next[g], link(w+1); !found {
							found, budget = true, afterFirst
						}
					} else if l, refused, budget = &free.next[g], refused+1, budget-1; budget < 0 {
						return false
					}
				}
			}
		}
		return true
	}
	if !p.Transitive && len(p.Hints) > 0 {
		claim(&p.Hints[0], patience)
	}
	complete = claim(&p.Sure, p.Gots+1)
	for g, l := range wantOf {
		if l != 0 {
			wants, gots = append(wants, int(l)-1), append(gots, g)
		}
	}
	return wants, gots, complete
}
