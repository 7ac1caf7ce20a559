package compare

import (
	"fmt"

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
	due, next := c.queues()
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
	w = c.wants
	for _, first := range due {
		w = min(w, int(first))
	}
	if w == c.wants {
		w = pairing.None
	}
	return w, pairing.None
}

// queues chains the wants of each key, ending in c.wants. Without keys there is
// one queue, which needs no chain.
func (c *Comparison) queues() (first, next []int32) {
	if c.keys == nil {
		return []int32{0}, nil
	}
	first, next = make([]int32, c.keys.count), make([]int32, c.wants)
	for key := range first {
		first[key] = int32(c.wants)
	}
	for w := c.wants - 1; w >= 0; w-- {
		key := c.keys.want[w]
		first[key], next[w] = int32(w), first[key]
	}
	return first, next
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
