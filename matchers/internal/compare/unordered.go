package compare

import (
	"errors"
	"fmt"

	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/matchers/internal/pairing"
)

var errNoWants = errors.New("with no expected elements it could never fail")

// InAnyOrder holds if the elements and the records pair off.
func (c *Comparison) InAnyOrder() (Verdict, error) {
	return c.pairWants(c.wants == c.gots, "unexpected")
}

// AtLeast holds if each element has a record of its own.
func (c *Comparison) AtLeast() (Verdict, error) {
	if c.wants == 0 {
		return Verdict{}, errNoWants
	}
	return c.pairWants(true, "other")
}

func (c *Comparison) pairWants(possible bool, leftover string) (Verdict, error) {
	m := c.propose()
	if possible {
		yes, decided := m.PairsEveryWant(c.budget(verdictBudget))
		if yes { // a matcher's error on some other record does not weaken these pairs
			return c.holds(), nil
		}
		if !decided && c.err == nil {
			return Verdict{}, c.undecided("narrow them with EmitInAnyOrderByKey")
		}
	}
	return Verdict{Explain: func() report.Report { return c.explainPairs(m, leftover) }}, c.err
}

// propose hashes decimals in haste, and starts again with care if that leaves more over
// than a search can pair in linear time.
func (c *Comparison) propose() *pairing.Matching {
	c.equal.Hasty = c.options == nil
	m := pairing.Propose(c.problem(false))
	c.equal.Hasty = false
	if free := c.gots - m.Size(); c.options == nil && c.equal.MetNumbers() && free > 0 && c.wants-m.Size() > c.gots/free {
		return pairing.Propose(c.problem(false))
	}
	return m
}

func (c *Comparison) explainPairs(m *pairing.Matching, leftover string) report.Report {
	maximum := m.Maximize(c.budget(reportBudget))
	wants, gots := m.Leftovers()
	r := c.mismatch(wants, gots, "missing", leftover)
	r.Headline = fmt.Sprintf("%d missing, %d %s, %d matched", len(wants), len(gots), leftover, m.Size())
	if !maximum {
		r.Notes = append(r.Notes, "the search for pairs was cut short, so more may match than these counts say")
	}
	return r
}

func (c *Comparison) holds() Verdict { return Verdict{true, c.explainSuccess} }

func (c *Comparison) explainSuccess() report.Report {
	return report.Report{Headline: "it holds for " + records(c.gots), Lists: []report.List{c.listAll("got")}}
}
