package compare

import (
	"sort"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/report"
)

// A group is the records of one side that look the same.
type group struct {
	report.Entry
	first int
	hash  uint64
}

// A side is the wants or the gots, as a report sees them.
type side struct {
	*Comparison
	value func(i int) equal.Ref
	stamp func(i int) actual.Stamp
	text  func(i int) string
}

func (c *Comparison) wantSide() side {
	return side{c, c.wantValue, func(w int) actual.Stamp { return c.elements[w].stamp }, c.wantText}
}

func (c *Comparison) gotSide() side { return side{c, c.got.Ref, c.got.Stamp, c.gotText} }

// groups counts the first few distinct members, and those in also. It prints
// nothing else, so its cost for each member is a hash.
func (s side) groups(members, also []int) (groups []group) {
	find := func(i int, limit int) *group {
		h := s.hash(i)
		for j := range groups {
			if g := &groups[j]; g.hash == h && s.alike(g, i) {
				return g
			}
		}
		if len(groups) >= limit {
			return nil
		}
		groups = append(groups, group{report.Entry{Text: s.text(i)}, i, h})
		return &groups[len(groups)-1]
	}
	for _, i := range also {
		find(i, len(also))
	}
	limit := len(groups) + report.Listed
	for _, i := range members {
		if g := find(i, limit); g != nil {
			g.Count++
		}
	}
	sort.Slice(groups, func(i, j int) bool { return groups[i].first < groups[j].first })
	return groups
}

func (s side) hash(i int) uint64 {
	value := s.value(i)
	if !value.Valid() {
		return uint64(i) // matchers cannot be told to be alike
	}
	_, h := s.equal.Hash(value)
	if s.pins&^Key != 0 {
		h = s.pins.mix(h, s.stamp(i))
	}
	return h
}

func (s side) alike(g *group, i int) bool {
	return g.first == i || s.pins == 0 && s.value(i).Valid() && s.value(g.first).Valid() &&
		s.equal.Identical(s.value(g.first), s.value(i)) || g.Text == s.text(i)
}

// list shows the groups, which come from total records.
func list(label string, groups []group, total int) report.List {
	l := report.List{Label: label, Total: total}
	for _, g := range groups {
		l.Entries = append(l.Entries, g.Entry)
	}
	return l
}

func (c *Comparison) listAll(label string) report.List {
	all := make([]int, c.gots)
	for g := range all {
		all[g] = g
	}
	return list(label, c.gotSide().groups(all, nil), c.gots)
}
