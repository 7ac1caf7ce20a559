package compare

import (
	"fmt"
	"math/bits"
	"slices"
	"sort"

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

// problem hashes both sides. To prove that pairs are absent takes sure hashes
// even where the output looks just like the wants.
func (c *Comparison) problem(proveAbsence bool) pairing.Problem {
	p := pairing.Problem{Relation: c, Wants: c.wants, Gots: c.gots}
	if min(c.wants, c.gots) <= 1 || max(c.wants, c.gots) <= fewPairs && c.wants*c.gots <= fewPairs {
		return p
	}
	var families []family
	families, p.Family = c.families()
	combine := func(values []uint64) pairing.Hashes { return c.combine(values, families, p.Family) }
	if !slices.ContainsFunc(families, func(f family) bool { return f.value }) {
		p.Sure = combine(nil)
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
	case !proveAbsence && sum(likely[:c.wants]) == sum(likely[c.wants:]):
		p.Sure = combine(nil)
	default:
		probes := c.equal.Probe(c.wants+c.gots, c.value)
		if probes.Doubtful && !c.ofKeys {
			probes.Sure = nil
		}
		hint := combine(probes.Likely)
		if slices.Min(probes.Ranks) != slices.Max(probes.Ranks) {
			hint.WantRanks, hint.GotRanks = probes.Ranks[:c.wants], probes.Ranks[c.wants:]
		}
		p.Sure, p.Hints = combine(probes.Sure), []pairing.Hashes{hint, p.Hints[0]}
	}
	return p
}

// families returns the families, the most demanding first, and each want's.
func (c *Comparison) families() (families []family, of []uint8) {
	if c.elements == nil {
		return []family{{value: true}}, make([]uint8, c.wants)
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
	sort.SliceStable(families, func(i, j int) bool { return demands(families[i]) > demands(families[j]) })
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

func (c *Comparison) hashValues() (sure, likely []uint64) {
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
	return s, l
}

// combine adds keys and pins to the hashes, which may be nil, of the values that c.value numbers.
func (c *Comparison) combine(values []uint64, families []family, of []uint8) pairing.Hashes {
	if c.elements == nil && c.keys == nil {
		if values == nil {
			return pairing.Hashes{}
		}
		return pairing.Hashes{Wants: values[:c.wants], Gots: [][]uint64{values[c.wants:]}}
	}
	hash := func(f family, i int) (h uint64) {
		if f.value && values != nil {
			h = values[i]
		}
		if c.keys != nil {
			h = equal.Mix(h, uint64(c.keys.of[i]))
		}
		switch {
		case f.pins == 0:
			return h
		case i < c.wants:
			return f.pins.mix(h, c.elements[i].stamp)
		}
		return f.pins.mix(h, c.got.Stamp(i-c.wants))
	}
	h := pairing.Hashes{Wants: make([]uint64, c.wants)}
	for w := range h.Wants {
		h.Wants[w] = hash(families[of[w]], w)
	}
	for _, f := range families {
		gots := make([]uint64, c.gots)
		for g := range gots {
			gots[g] = hash(f, c.wants+g)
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
