package compare

import (
	"fmt"

	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/matchers/internal/pairing"
)

// Each holds if there are records and all match the one element.
func (c *Comparison) Each() (Verdict, error) {
	var failing []int
	for g := 0; g < c.gots && c.err == nil; g++ {
		if !c.Match(0, g) {
			failing = append(failing, g)
		}
	}
	if c.gots > 0 && failing == nil {
		return c.holds(), nil
	}
	return Verdict{Explain: func() report.Report {
		r := c.mismatch([]int{0}, failing, "wanted", "failing")
		r.Headline = fmt.Sprintf("%d failing, %d matched", len(failing), c.gots-len(failing))
		if c.gots == 0 {
			r.Headline = "no records, and there must be at least one"
		}
		return r
	}}, c.err
}

// Nothing holds if there are no records.
func (c *Comparison) Nothing() (Verdict, error) {
	if c.gots == 0 {
		return c.holds(), nil
	}
	return Verdict{Explain: func() report.Report {
		return report.Report{Headline: fmt.Sprintf("%d unexpected", c.gots), Lists: []report.List{c.listAll("unexpected")}}
	}}, nil
}

// NoneOf holds if no record matches any element.
func (c *Comparison) NoneOf() (Verdict, error) {
	if c.wants == 0 {
		return Verdict{}, errNoWants
	}
	for w := range c.wants {
		if value := c.wantValue(w); value != nil && !c.equal.Equal(value, value) {
			return Verdict{}, fmt.Errorf("%s is not equal to itself, so it could never be found; to forbid NaN, add With(cmpopts.EquateNaNs())", c.wantText(w))
		}
	}
	return c.forbid(c.problem(true), "forbidden", "forbidden record", "forbid fewer elements, or use EmitEach with one predicate")
}

// NoDuplicates holds if no record has the value of an earlier one or, if there
// is a key function, its key.
func (c *Comparison) NoDuplicates() (Verdict, error) {
	if c.keys != nil {
		return c.noRepeatedKeys(), nil
	}
	c.want, c.wants = c.got, c.gots
	p := c.problem(true)
	p.Relation = later{c}
	return c.forbid(p, "repeated", "duplicate", "compare keys with EmitNoDuplicatesByKey")
}

// later matches a record with the equal ones that follow it.
type later struct{ *Comparison }

func (l later) Match(w, g int) bool { return g > w && l.Comparison.Match(w, g) }

func (c *Comparison) forbid(p pairing.Problem, label, noun, cure string) (Verdict, error) {
	found, complete := pairing.Cover(p, c.budget(verdictBudget), c.budget(reportBudget))
	switch {
	case len(found) > 0:
		return c.offend(found, complete, label, noun), nil
	case !complete && c.err == nil:
		return Verdict{}, c.undecided(cure)
	}
	return c.holds(), c.err
}

func (c *Comparison) noRepeatedKeys() Verdict {
	var repeats []int
	seen := make([]bool, c.keys.count)
	for g, key := range c.keys.got {
		if seen[key] {
			repeats = append(repeats, g)
		}
		seen[key] = true
	}
	if repeats == nil {
		return c.holds()
	}
	return c.offend(repeats, true, "repeated", "duplicate")
}

func (c *Comparison) offend(gots []int, complete bool, label, noun string) Verdict {
	return Verdict{Explain: func() report.Report {
		r := c.mismatch(nil, gots, "", label)
		r.Headline = show.Count(len(gots), noun) + " among " + records(c.gots)
		if !complete {
			r.Notes = append(r.Notes, "the search was cut short, so there may be more")
		}
		return r
	}}
}

func records(n int) string { return show.Count(n, "record") }
