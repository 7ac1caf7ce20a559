package compare

import (
	"fmt"
	"slices"

	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/matchers/internal/pairing"
)

// InOrder holds if the records match the elements one by one: within each key,
// if there is a key function.
func (c *Comparison) InOrder() (Verdict, error) {
	w, g := c.firstDifference()
	if w == pairing.None && g == pairing.None {
		return c.holds(), nil
	}
	return Verdict{Explain: func() report.Report { return c.explainOrder(w, g) }}, c.err
}

// firstDifference returns the first record that is out of place with the
// element due there, or else the first element that got no record.
func (c *Comparison) firstDifference() (w, g int) {
	// due has each key's next element, and next the one after each. Both end in c.wants.
	due, next := []int32{0}, []int32(nil)
	if c.keys != nil {
		due, next = slices.Repeat([]int32{int32(c.wants)}, c.keys.count), make([]int32, c.wants)
		for w, key := range slices.Backward(c.keys.want) {
			due[key], next[w] = int32(w), due[key]
		}
	}
	for g := range c.gots {
		queue := &due[0]
		if c.keys != nil {
			queue = &due[c.keys.got[g]]
		}
		w := int(*queue)
		if w == c.wants {
			return pairing.None, g
		}
		if !c.Match(w, g) {
			return w, g
		}
		if *queue++; next != nil {
			*queue = next[w]
		}
	}
	if w = int(slices.Min(append(due, int32(c.wants)))); w == c.wants {
		w = pairing.None
	}
	return w, pairing.None
}

func (c *Comparison) explainOrder(w, g int) report.Report {
	m := c.propose()
	r := c.explainPairs(m, "unexpected")
	if m.Size() == max(c.wants, c.gots) {
		r.Headline += ", but in another order"
	}
	first := report.Difference{Want: report.Nothing, Got: report.Nothing}
	index, key := c.gots, int32(0)
	if w != pairing.None {
		if first.Want = c.describeWant(w, show.Long); c.keys != nil {
			key = c.keys.want[w]
		}
	}
	if g != pairing.None {
		if first.Got, index = c.describeGot(g, show.Long), g; c.keys != nil {
			key = c.keys.got[g]
		}
	}
	if first.Where = fmt.Sprintf("first difference, at index %d", index); c.keys != nil {
		first.Where += ", for key " + c.keys.text(key)
	}
	r.Notes = append(r.Notes, first.String())
	return r
}
