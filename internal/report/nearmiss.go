package report

import (
	"slices"
	"sort"
)

// Bounds on the search for near misses.
const (
	nearMisses = 4       // shown, but for those that keep two lines from being identical
	examined   = 200_000 // fields and elements compared
)

// Likeness is how far a missing record and an unexpected one agree.
type Likeness struct {
	// Agreed counts the fields and elements in which they do.
	Agreed int
	// BeginAlike says that the first is among those. It tends to name a record, so it breaks ties.
	BeginAlike bool

	differing int
	first     []func() Difference
}

// Add notes a place where the records differ, which is put into words only if it is shown.
func (l *Likeness) Add(difference func() Difference) {
	if l.differing++; l.differing <= maxDifferences {
		l.first = append(l.first, difference)
	}
}

// Mismatch lists missing and unexpected records, and pairs those that look like
// one record gone wrong. The function examine takes an index into each list's
// entries, whose counts Mismatch uses up.
func Mismatch(missing, unexpected List, examine func(i, j int) Likeness) (r Report) {
	for _, c := range candidates(missing.Entries, unexpected.Entries, examine) {
		if n := min(c.want.Count, c.got.Count); n > 0 && (len(r.NearMisses) < nearMisses || c.want.Text == c.got.Text) {
			r.NearMisses = append(r.NearMisses, NearMiss{Entry{c.want.Text, n}, c.Likeness})
			c.want.Count, missing.Total = c.want.Count-n, missing.Total-n
			c.got.Count, unexpected.Total = c.got.Count-n, unexpected.Total-n
		}
	}
	for _, l := range []List{missing, unexpected} {
		l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return e.Count == 0 })
		l.Entries = l.Entries[:min(len(l.Entries), Listed)]
		r.Lists = append(r.Lists, l)
	}
	return r
}

type candidate struct {
	want, got *Entry
	Likeness
	score float64
}

// candidates returns the pairs that are near misses, the nearest first. Two
// records must agree in half of their places, unless there are no others or they
// print alike.
func candidates(missing, unexpected []Entry, examine func(i, j int) Likeness) (pairs []candidate) {
	alone, work := len(missing) == 1 && len(unexpected) == 1, 0
	for i := range missing {
		for j := range unexpected {
			identical := missing[i].Text == unexpected[j].Text
			if work > examined && !identical {
				continue
			}
			c := candidate{want: &missing[i], got: &unexpected[j], Likeness: examine(i, j)}
			places := c.Agreed + c.differing
			work += places
			if c.score = float64(c.Agreed) / float64(max(places, 1)); !c.BeginAlike {
				c.score -= 1e-9
			}
			if identical {
				c.score++
			}
			if identical || c.Agreed > 0 && (alone || 2*c.Agreed >= places) {
				pairs = append(pairs, c)
			}
		}
	}
	sort.SliceStable(pairs, func(i, j int) bool { return pairs[i].score > pairs[j].score })
	return pairs
}
