package harness_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/internal/spy"
	. "github.com/streamtest/streamtest/matchers"
)

// tabled is a stream and a table, in which a negative N deletes the row.
func tabled(t harness.TB, opts ...harness.Option) (h *harness.Harness, in, changes *harness.Input[item], table harness.Table[string, item]) {
	h = harness.New(t, opts...)
	in, changes = harness.Source[item](h, "in"), harness.Source[item](h, "changes")
	return h, in, changes, harness.AsTable(byKey(changes), func(v item) bool { return v.N < 0 })
}

func withRow(left, row item, emit func(string)) { emit(fmt.Sprint(left.N, row.N)) }

func withAnyRow(left, row item, matched bool, emit func(string)) {
	emit(fmt.Sprint(left.N, row.N, matched))
}

func TestATableJoinSeesTheLatestRow(t *testing.T) {
	g := NewWithT(t)
	h, in, changes, table := tabled(t, harness.Parallelism(2))
	join := harness.TableJoin(byKey(in), table, withRow)
	inner, left := harness.Collect(join), harness.Collect(harness.LeftTableJoin(byKey(in), table, withAnyRow))
	in.Send(item{"a", 1})
	changes.Send(item{"a", 10}, item{"b", 30}, item{"a", 20})
	h.Checkpoint()
	h.Crash(harness.Parallelism(3))
	in.Send(item{"a", 2})
	changes.Send(item{"a", -1})
	in.Send(item{"a", 3}, item{"b", 4})
	g.Expect(inner).To(EmitInOrder("2 20", "4 30"))
	g.Expect(left).To(EmitInOrder("1 0 false", "2 20 true", "3 0 false", "4 30 true"))
	g.Expect(join.Keys()).To(Equal([]string{"b"}))
}

func TestOnlyTheTemporalJoinIsFreeOfTheRaceWithItsTable(t *testing.T) {
	results := func(join func(harness.Keyed[string, item], harness.Table[string, item]) harness.Stream[string]) []string {
		return outcomes(t, func(h *harness.Harness) any {
			in, changes := harness.Source[item](h, "in"), harness.Source[item](h, "changes")
			out := harness.Collect(join(byKey(in), harness.AsTable(byKey(changes), nil)))
			changes.SendAt(at(1), item{"a", 10})
			in.SendAt(at(2), item{"a", 1})
			h.Finish()
			return out.Values()
		})
	}
	NewWithT(t).Expect(results(func(in harness.Keyed[string, item], table harness.Table[string, item]) harness.Stream[string] {
		return harness.TableJoin(in, table, withRow)
	})).To(ConsistOf("[]", "[1 10]"))
	NewWithT(t).Expect(results(func(in harness.Keyed[string, item], table harness.Table[string, item]) harness.Stream[string] {
		return harness.TemporalJoin(in, table, withRow)
	})).To(ConsistOf("[1 10]"))
}

func TestATemporalJoinAtItsBoundaries(t *testing.T) {
	g := NewWithT(t)
	h, in, changes, table := tabled(t)
	out := harness.Collect(harness.LeftTemporalJoin(byKey(in), table, withAnyRow))
	both := func(millis int) { in.Watermark(at(millis)); changes.Watermark(at(millis)) }
	for _, millis := range []int{20, 9, 10, 19} {
		in.SendAt(at(millis), item{"a", millis})
	}
	changes.SendAt(at(20), item{"a", -1})
	changes.SendAt(at(10), item{"a", 100}, item{"a", 101})
	changes.SendAt(at(30), item{"a", 300})
	in.Watermark(at(19))
	g.Expect(out).To(EmitNothing())
	g.Expect(h.Explain()).To(ContainSubstring(`"changes" has sent no watermark`))
	both(19)
	g.Expect(out.Take()).To(Equal([]string{"9 0 false", "10 101 true", "19 101 true"}))
	in.SendAt(at(11), item{"a", 11})
	both(40)
	g.Expect(out).To(EmitInOrder(EmittedAt(at(11), "11 101 true"), EmittedAt(at(20), "20 0 false")), "a late record finds a row that is still there")
	out.Take()
	in.SendAt(at(12), item{"a", 12})
	in.SendAt(at(15), item{"a", 15})
	changes.SendAt(at(14), item{"a", 140})
	both(41)
	in.SendAt(at(16), item{"a", 16})
	both(42)
	g.Expect(out).To(EmitInOrder("12 0 false", "15 140 true", "16 0 false"), "a late row lasts until the next watermark")
}

func TestAnEarlierChangeThatArrivesLaterHasRowsForgotten(t *testing.T) {
	h, in, changes, table := tabled(t)
	out := harness.Collect(harness.LeftTemporalJoin(byKey(in), table, withAnyRow))
	for _, millis := range []int{30, 10, 20} {
		changes.SendAt(at(millis), item{"a", millis})
	}
	in.Watermark(at(25))
	changes.Watermark(at(25))
	in.SendAt(at(12), item{"a", 12})
	h.Finish()
	NewWithT(t).Expect(out).To(EmitInOrder("12 0 false"))
}

func TestATemporalJoinAgreesWithBruteForce(t *testing.T) {
	for seed := range 40 {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		batch := seed%4 == 0
		h, in, changes, table := tabled(t, map[bool]harness.Option{true: harness.Batch(), false: harness.Parallelism(2)}[batch])
		out := harness.CollectCommitted(harness.TemporalJoin(byKey(in.OutOfOrder(8*ms)), table, withRow))
		changes.OutOfOrder(8 * ms)
		type timedItem struct {
			item
			at int
		}
		var records, rows []timedItem
		for i := range 100 {
			v := timedItem{item{string(rune('a' + random.IntN(3))), i}, i/2 + random.IntN(8)}
			switch op := random.IntN(20); {
			case op < 10:
				records = append(records, v)
				in.SendAt(at(v.at), v.item)
			case op < 19:
				if op < 12 {
					v.N = -1
				}
				rows = append(rows, v)
				changes.SendAt(at(v.at), v.item)
			case !batch:
				h.Checkpoint()
				h.Crash(harness.Parallelism(1 + i%3))
			}
		}
		h.Finish()
		var want []string
		for _, record := range records {
			best := timedItem{item{N: -1}, -1}
			for _, row := range rows {
				if row.Key == record.Key && row.at <= record.at && row.at >= best.at {
					best = row
				}
			}
			if best.N >= 0 {
				want = append(want, fmt.Sprint(record.N, best.N))
			}
		}
		NewWithT(t).Expect(out).To(EmitInAnyOrder(want...), "seed %d", seed)
	}
}

func TestMistakesWithTables(t *testing.T) {
	joined := func(t *spy.T, f func(_, _ item, emit func(string))) (in, changes *harness.Input[item]) {
		t.Helper()
		_, in, changes, table := tabled(t)
		harness.TemporalJoin(byKey(in), table, f)
		return in, changes
	}
	expectMistakes(t, []mistake{
		{here(), "f is nil", func(t *spy.T) { joined(t, nil) }},
		{here(), "no event time", func(t *spy.T) { in, _ := joined(t, withRow); in.Send(item{}) }},
		{here(), "no event time", func(t *spy.T) { _, changes := joined(t, withRow); changes.Send(item{}) }},
	})
}

func TestAJoinsFunctionMayChangeItsRow(t *testing.T) {
	harness.Explore(t, func(t harness.TB) {
		h := harness.New(t)
		orders, prices := harness.Source[int](h, "orders"), harness.Source[*item](h, "prices")
		table := harness.AsTable(harness.All(prices), nil)
		total := func(n int, price *item, emit func(int)) { price.N *= n; emit(price.N) }
		out := harness.Collect(harness.Union(harness.TableJoin(harness.All(orders), table, total), harness.TemporalJoin(harness.All(orders), table, total)))
		prices.SendAt(at(0), &item{N: 10})
		h.Settle()
		orders.SendAt(at(1), 2, 3)
		h.Finish()
		NewWithT(t).Expect(out).To(EmitInAnyOrder(20, 30, 20, 30))
	}, harness.Budget(20))
}

func TestAJoinWithATableSaysWhyItGaveNothing(t *testing.T) {
	explained := func(temporal bool, f func(left, row item, emit func(string)), steps func(in, changes *harness.Input[item])) string {
		h, in, changes, table := tabled(t)
		if temporal {
			harness.Collect(harness.TemporalJoin(byKey(in), table, f))
		} else {
			harness.Collect(harness.TableJoin(byKey(in), table, f))
		}
		steps(in, changes)
		h.Finish()
		return h.Explain()
	}
	rowFor := func(key string) func(in, changes *harness.Input[item]) {
		return func(in, changes *harness.Input[item]) {
			changes.SendAt(at(1), item{key, 10})
			in.SendAt(at(2), item{"a", 1})
		}
	}
	rowLast := func(in, changes *harness.Input[item]) {
		in.SendAt(at(2), item{"a", 1})
		changes.SendAt(at(3), item{"a", 10})
	}
	g := NewWithT(t)
	for _, temporal := range []bool{false, true} {
		g.Expect(explained(temporal, withRow, rowFor("A"))).To(ContainSubstring(`no key was on both sides: the left had key "a", and the right had key "A"`))
		g.Expect(explained(temporal, func(_, _ item, _ func(string)) {}, rowFor("a"))).To(ContainSubstring("and emitted nothing"))
		g.Expect(explained(temporal, withRow, rowFor("a"))).NotTo(ContainSubstring("gave none"))
	}
	g.Expect(explained(false, withRow, rowLast)).To(ContainSubstring(`no row when a record arrived (key "a")`))
	g.Expect(explained(true, withRow, rowLast)).To(ContainSubstring(`no row at a record's time (key "a", at 2ms): its rows are from other times, or were deleted or forgotten by then; the first to arrive is from 3ms`))
}
