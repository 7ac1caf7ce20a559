package compare

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/matchers/internal/pairing"
)

// Comparisons allowed beyond a few for each record. The budgets count
// comparisons and not time, so that no verdict depends on the machine.
const (
	verdictBudget = 50_000_000
	reportBudget  = 500_000
	optionsCost   = 10 // how many comparisons one under options counts as
	fewPairs      = 64 // trying so many is quicker than hashing
)

func (c *Comparison) budget(base int) int {
	if c.options != nil {
		base /= optionsCost
	}
	return base + 3*(c.wants+c.gots)
}

func (c *Comparison) undecided(cure string) error {
	return fmt.Errorf("no verdict within %d comparisons: element matchers, Equal methods and some options "+
		"make every pair of records a candidate; %s", c.budget(verdictBudget), cure)
}

// A family is the wants that ask the same kinds of thing of a record.
type family struct {
	pins  Pins
	value bool
}

// marks has a number for each want and each got. Both lists may be nil.
type marks[N any] struct{ want, got []N }

// problem hashes both sides. To prove that pairs are absent takes sure hashes
// even where the output looks just like the wants.
func (c *Comparison) problem(proveAbsence bool) pairing.Problem {
	p := pairing.Problem{Relation: c, Wants: c.wants, Gots: c.gots}
	if min(c.wants, c.gots) <= 1 || max(c.wants, c.gots) <= fewPairs && c.wants*c.gots <= fewPairs {
		return p
	}
	var families []family
	families, p.Family = c.families()
	combine := func(values marks[uint64]) pairing.Hashes { return c.combine(values, families, p.Family) }
	if !slices.ContainsFunc(families, func(f family) bool { return f.value }) {
		p.Sure = combine(marks[uint64]{})
		p.Hints = []pairing.Hashes{p.Sure}
		return p
	}
	sure, likely := c.hashValues()
	if proveAbsence && c.equal.Classify(c.wants+c.gots, c.value) {
		sure, likely = c.hashValues()
	}
	p.Hints = []pairing.Hashes{combine(likely)}
	switch {
	case c.equal.Transitive():
		p.Sure, p.Transitive = p.Hints[0], len(families) == 1
	case c.options == nil:
		p.Sure = combine(sure)
	case !proveAbsence && sum(likely.want) == sum(likely.got):
		p.Sure = combine(marks[uint64]{})
	default:
		probes := c.equal.Probe(c.wants+c.gots, c.value)
		if probes.Doubtful && !c.ofKeys {
			probes.Sure = nil
		}
		hint := combine(c.split(probes.Likely))
		if slices.Min(probes.Ranks) != slices.Max(probes.Ranks) {
			hint.WantRanks, hint.GotRanks = probes.Ranks[:c.wants], probes.Ranks[c.wants:]
		}
		p.Sure, p.Hints = combine(c.split(probes.Sure)), []pairing.Hashes{hint, p.Hints[0]}
	}
	return p
}

// families returns the families, the most demanding first, and each want's.
func (c *Comparison) families() (families []family, of []uint8) {
	if c.elements == nil {
		return []family{{value: true}}, nil
	}
	familyOf := func(e *element) family { return family{e.pins &^ Key, e.value.Valid()} }
	for i := range c.elements {
		if f := familyOf(&c.elements[i]); !slices.Contains(families, f) {
			families = append(families, f)
		}
	}
	demands := func(f family) int {
		if f.value {
			return 8 + bits.OnesCount8(uint8(f.pins))
		}
		return bits.OnesCount8(uint8(f.pins))
	}
	slices.SortStableFunc(families, func(a, b family) int { return cmp.Compare(demands(b), demands(a)) })
	of = make([]uint8, c.wants)
	for i := range of {
		of[i] = uint8(slices.Index(families, familyOf(&c.elements[i])))
	}
	return families, of
}

// value numbers the wants' values and then the gots' in one series.
func (c *Comparison) value(i int) equal.Ref {
	if i < c.wants {
		return c.wantValue(i)
	}
	return c.got.Ref(i - c.wants)
}

func (c *Comparison) split(series []uint64) marks[uint64] {
	if series == nil {
		return marks[uint64]{}
	}
	return marks[uint64]{series[:c.wants], series[c.wants:]}
}

func (c *Comparison) hashValues() (sure, likely marks[uint64]) {
	l := make([]uint64, c.wants+c.gots)
	s, shared := l, true
	if c.elements == nil {
		c.contents = c.equal.Contents(len(l), c.value)
	}
	for i := range l {
		if c.contents != nil {
			l[i] = c.equal.MixString(0, c.contents[i])
		} else if value := c.value(i); value.Valid() {
			sure, likely := c.equal.Hash(value)
			if sure != likely && shared {
				s, shared = slices.Clone(l), false
			}
			s[i], l[i] = sure, likely
		}
	}
	return c.split(s), c.split(l)
}

// combine adds keys and pins to the values' hashes.
func (c *Comparison) combine(values marks[uint64], families []family, of []uint8) pairing.Hashes {
	if c.elements == nil && c.keys == nil {
		return pairing.Hashes{Wants: values.want, Gots: [][]uint64{values.got}}
	}
	start := func(f family, values []uint64, keys []int32, i int) (h uint64) {
		if f.value && values != nil {
			h = values[i]
		}
		if keys != nil {
			h = equal.Mix(h, uint64(keys[i]))
		}
		return h
	}
	var keys marks[int32]
	if c.keys != nil {
		keys = marks[int32]{c.keys.want, c.keys.got}
	}
	h := pairing.Hashes{Wants: make([]uint64, c.wants)}
	for w := range h.Wants {
		if c.elements == nil {
			h.Wants[w] = start(families[0], values.want, keys.want, w)
		} else {
			f := families[of[w]]
			h.Wants[w] = f.pins.mix(start(f, values.want, keys.want, w), c.elements[w].stamp)
		}
	}
	for _, f := range families {
		gots := make([]uint64, c.gots)
		for g := range gots {
			if gots[g] = start(f, values.got, keys.got, g); f.pins != 0 {
				gots[g] = f.pins.mix(gots[g], c.got.Stamp(g))
			}
		}
		h.Gots = append(h.Gots, gots)
	}
	return h
}

func sum(hashes []uint64) (total uint64) {
	for _, h := range hashes {
		total += h
	}
	return total
}
