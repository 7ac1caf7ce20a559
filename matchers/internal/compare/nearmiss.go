package compare

import (
	"cmp"
	"slices"

	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/internal/show"
)

// Bounds on a report's work and length.
const (
	nearMisses  = 4         // shown, but for those that keep two lines from being identical
	shortlisted = 1_000_000 // quick looks for records near the missing ones
	examined    = 200_000   // fields and elements compared in detail
)

// A candidate is a missing and an unexpected group that may be one record gone wrong.
type candidate struct {
	want, got   *group
	differences []report.Difference
	agreed      int
	score       float64
}

// mismatch lists the leftovers of both sides, and pairs those that are near misses.
func (c *Comparison) mismatch(wants, gots []int, wantLabel, gotLabel string) (r report.Report) {
	missing := c.wantSide().groups(wants, nil)
	unexpected := c.gotSide().groups(gots, c.shortlist(missing, gots))
	paired := 0
	for _, pair := range c.candidates(missing, unexpected) {
		n := min(pair.want.Count, pair.got.Count)
		if n > 0 && (len(r.NearMisses) < nearMisses || pair.want.Text == pair.got.Text) {
			r.NearMisses = append(r.NearMisses, report.NearMiss{Entry: report.Entry{Text: pair.want.Text, Count: n}, Differences: pair.differences})
			pair.want.Count, pair.got.Count, paired = pair.want.Count-n, pair.got.Count-n, paired+n
		}
	}
	r.Lists = []report.List{list(wantLabel, missing, len(wants)-paired), list(gotLabel, unexpected, len(gots)-paired)}
	return r
}

// shortlist picks, for each missing record, the got that shares the most with it.
func (c *Comparison) shortlist(missing []group, gots []int) (closest []int) {
	if len(gots) <= listed {
		return nil
	}
	for _, want := range missing {
		value := c.wantValue(want.first)
		if value == nil {
			continue
		}
		best, most := 0, 0
		for _, g := range gots[:min(len(gots), shortlisted/len(missing))] {
			if shared := c.equal.Closeness(value, c.got.Pointer(g)); shared > most {
				best, most = g, shared
			}
		}
		if most > 0 {
			closest = append(closest, best)
		}
	}
	return closest
}

// candidates returns the pairs that are near misses, the nearest first.
func (c *Comparison) candidates(missing, unexpected []group) (pairs []candidate) {
	var printer show.Printer
	alone := len(missing) == 1 && len(unexpected) == 1
	work := 0
	for i := range missing {
		for j := range unexpected {
			pair := candidate{want: &missing[i], got: &unexpected[j]}
			identical := pair.want.Text == pair.got.Text
			if work > examined && !identical {
				continue
			}
			beginAlike := c.examine(&pair, &printer)
			places := pair.agreed + len(pair.differences)
			work += places
			// The first field tends to name a record, so agreeing there breaks ties.
			if pair.score = float64(pair.agreed) / float64(max(places, 1)); !beginAlike {
				pair.score -= 1e-9
			}
			if identical {
				pair.score++
			}
			if identical || pair.agreed > 0 && (alone || 2*pair.agreed >= places) {
				pairs = append(pairs, pair)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return pairs
}

// examine fills in how the pair differs, and reports whether its values begin alike.
func (c *Comparison) examine(pair *candidate, printer *show.Printer) (beginAlike bool) {
	w, g := pair.want.first, pair.got.first
	if value := c.wantValue(w); value != nil {
		differences, agreed := c.equal.Differences(value, c.got.Pointer(g))
		pair.agreed, pair.differences = agreed, make([]report.Difference, len(differences))
		for i, d := range differences[:min(len(differences), report.MaxDifferences)] {
			pair.differences[i] = inWords(d, printer)
		}
		beginAlike = len(differences) == 0 || differences[0].After > 0
	} else if c.matchValue(w, g) {
		pair.agreed, beginAlike = 1, true
	} else {
		return false
	}
	if c.keys != nil && c.keys.want[w] != c.keys.got[g] {
		pair.differences = append(pair.differences, report.Difference{Where: "key", Want: c.keys.text(c.keys.want[w]), Got: c.keys.text(c.keys.got[g])})
	}
	if c.elements != nil {
		e, stamp := &c.elements[w], c.got.Stamp(g)
		for _, f := range facts() {
			if e.pins&f.pin != 0 && !f.pin.agree(&e.stamp, &stamp) {
				pair.differences = append(pair.differences, report.Difference{Where: f.name, Want: f.text(&e.stamp), Got: f.text(&stamp)})
			}
		}
	}
	return beginAlike
}
