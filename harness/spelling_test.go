package harness_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
)

// askFor runs a function that uses a name, and a test that expects nothing under another.
// If both is set, the test asks for the function's name too.
var askFor = map[string]func(g Gomega, h *harness.Harness, used, asked string, both bool){
	"side output": func(g Gomega, h *harness.Harness, used, asked string, both bool) {
		p := using(h, func(c *counter) { harness.Side[int](used).Emit(c, 1) })
		if both {
			harness.Collect(harness.SideOutput(p, harness.Side[int](used)))
		}
		g.Expect(harness.Collect(harness.SideOutput(p, harness.Side[int](asked)))).To(EmitNothing())
	},
	"ListState": func(g Gomega, h *harness.Harness, used, asked string, both bool) {
		key := harness.ForKey(using(h, func(c *counter) { harness.ListState[int](used).Add(c, 1) }), "a")
		if g.Expect(harness.ListState[int](asked).Get(key)).To(BeEmpty()); both {
			g.Expect(harness.ListState[int](used).Get(key)).To(HaveLen(1))
		}
	},
	"timer": func(g Gomega, h *harness.Harness, used, asked string, both bool) {
		key := harness.ForKey(using(h, func(c *counter) { harness.NamedTimer(used).SetProcessingTime(c, at(5)) }), "a")
		_, pending := harness.NamedTimer(asked).Get(key)
		if g.Expect(pending).To(BeFalse()); both {
			harness.NamedTimer(used).Get(key)
		}
	},
}

func using(h *harness.Harness, use func(*counter)) *harness.Processed[string, int, item] {
	return harness.Process(byKey(harness.Elements(h, item{"a", 1})), func(c *counter, _ item) error { use(c); return nil }, nil)
}

func TestAMisspeltNameFailsAndAnUnusedOneDoesNot(t *testing.T) {
	g := NewWithT(t)
	for kind, ask := range askFor {
		for _, c := range []struct {
			used, asked string
			misspelt    bool
		}{
			{"late", "Late", true}, {"too late", "too_late", true}, {"rejected", "rejcted", true},
			{"late-v2", "lateV2", true}, {"cart", "crat", true}, {"tier1", "Tier1", true},
			{"audit", "rejected", false}, {"valid", "invalid", false}, {"grade a", "grade b", false},
			{"tier1", "tier12", false}, {"AA", "AAA", false}, {"late", "rate", false},
			{"ack", "nack", false}, {"http", "https", false}, {"size-l", "size-xl", false}, {"country-es", "country-se", false},
			{"grade-A", "grade-A-", false}, {"v1.5", "v15", false}, {"USDT", "UST", false},
		} {
			err := harness.Execute(func(h *harness.Harness) { ask(g, h, c.used, c.asked, false) })
			if c.misspelt {
				g.Expect(err).To(MatchError(MatchRegexp(`%s.* named %q, but the functions used only \[%q\]`, kind, c.asked, c.used)))
			} else {
				g.Expect(err).To(Succeed())
			}
			g.Expect(harness.Execute(func(h *harness.Harness) { ask(g, h, c.used, c.asked, true) })).To(Succeed())
		}
	}
}

func TestAnUpgradeMayRenameAStateSlightly(t *testing.T) {
	job := func(name string) (*harness.Harness, *harness.Input[item], *harness.KeyView) {
		h := harness.New(t)
		in := harness.Source[item](h, "in")
		p := harness.Process(byKey(in), func(c *counter, v item) error { harness.ValueState[int](name).Set(c, v.N); return nil }, nil, harness.Name("job"))
		return h, in, harness.ForKey(p, "a")
	}
	old, in, _ := job("last_seen")
	in.Send(item{"a", 1})
	next, in, key := job("lastSeen")
	next.Restore(old.Savepoint(), harness.DiscardNamed("job", "last_seen"))
	in.Send(item{"a", 2})
	_, kept := harness.ValueState[int]("last_seen").Get(key)
	NewWithT(t).Expect(kept).To(BeFalse())
}
