package compare

import "github.com/streamtest/streamtest/internal/report"

// shortlisted bounds a report's quick looks for records near the missing ones.
const shortlisted = 1_000_000

// mismatch lists the leftovers of both sides, and pairs those that are near misses.
func (c *Comparison) mismatch(wants, gots []int, wantLabel, gotLabel string) report.Report {
	missing := c.wantSide().groups(wants, nil)
	unexpected := c.gotSide().groups(gots, c.shortlist(missing, gots))
	return report.Mismatch(list(wantLabel, missing, len(wants)), list(gotLabel, unexpected, len(gots)),
		func(i, j int) report.Likeness { return c.examine(missing[i].first, unexpected[j].first) })
}

// shortlist picks, for each missing record, the got that shares the most with it.
func (c *Comparison) shortlist(missing []group, gots []int) (closest []int) {
	if len(gots) <= report.Listed {
		return nil
	}
	for _, want := range missing {
		value := c.wantValue(want.first)
		if !value.Valid() {
			continue
		}
		best, most := 0, 0
		for _, g := range gots[:min(len(gots), shortlisted/len(missing))] {
			if shared := c.equal.Closeness(value, c.got.Ref(g)); shared > most {
				best, most = g, shared
			}
		}
		if most > 0 {
			closest = append(closest, best)
		}
	}
	return closest
}

// examine finds how record g differs from what element w asks for.
func (c *Comparison) examine(w, g int) (l report.Likeness) {
	differ := func(d report.Difference) { l.Add(func() report.Difference { return d }) }
	if value := c.wantValue(w); value.Valid() {
		differences, agreed := c.equal.Differences(value, c.got.Ref(g))
		l.Agreed, l.BeginAlike = agreed, len(differences) == 0 || differences[0].After > 0
		for _, d := range differences {
			l.Add(func() report.Difference { return inWords(d) })
		}
	} else if c.matchValue(w, g) {
		l.Agreed, l.BeginAlike = 1, true
	} else {
		return l
	}
	if c.keys != nil && c.keys.want[w] != c.keys.got[g] {
		differ(report.Difference{Where: "key", Want: c.keys.text(c.keys.want[w]), Got: c.keys.text(c.keys.got[g])})
	}
	if c.elements == nil {
		return l
	}
	if e, stamp := &c.elements[w], c.got.Stamp(g); !e.pins.agree(e.stamp, stamp) {
		got := facts(stamp)
		for i, f := range facts(e.stamp) {
			if !(e.pins & f.pin).agree(e.stamp, stamp) {
				differ(report.Difference{Where: f.name, Want: f.text, Got: got[i].text})
			}
		}
	}
	return l
}
