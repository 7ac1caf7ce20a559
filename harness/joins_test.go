package harness_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
)

// sides is two inputs whose records have N as their time in milliseconds.
type sides struct {
	*harness.Harness
	left, right *harness.Input[item]
}

func newSides(t harness.TB, opts ...harness.Option) sides {
	h, timeOf := harness.New(t, opts...), func(v item) time.Time { return at(v.N) }
	return sides{h, harness.Source[item](h, "left").EventTime(timeOf), harness.Source[item](h, "right").EventTime(timeOf)}
}

func (s sides) watermark(millis int) {
	s.left.Watermark(at(millis))
	s.right.Watermark(at(millis))
}

type match struct {
	Left, Right       item
	HasLeft, HasRight bool
}

func matched(l, r item) match { return match{l, r, true, true} }
func leftOnly(l item) match   { return match{Left: l, HasLeft: true} }
func rightOnly(r item) match  { return match{Right: r, HasRight: true} }

func (s sides) leftJoin(within window.Interval) *harness.IntervalJoined[item, item, match] {
	return harness.LeftIntervalJoin(byKey(s.left), byKey(s.right), within,
		func(l, r item, ok bool, emit func(match)) { emit(match{l, r, true, ok}) }, harness.Name("pairs"))
}

func (s sides) fullJoin(within window.Interval) *harness.IntervalJoined[item, item, match] {
	return harness.FullIntervalJoin(byKey(s.left), byKey(s.right), within,
		func(l, r item, hasLeft, hasRight bool, emit func(match)) { emit(match{l, r, hasLeft, hasRight}) })
}

func TestAnUnmatchedRecordComesWhenAMatchIsRuledOut(t *testing.T) {
	for _, c := range []struct {
		within         window.Interval
		watermark, has int
		why            string
	}{
		{window.Between(0, 5*ms), 15, 15, "a partner could be at the upper bound"},
		{window.Between(0, 5*ms).ExcludeUpper(), 14, 14, "but not if that is excluded"},
		{window.Between(-5*ms, -2*ms), 8, 10, "partners are all earlier, and the result is no earlier than the record"},
	} {
		g, s := NewWithT(t), newSides(t)
		out := harness.Collect(s.leftJoin(c.within))
		s.left.Send(item{"a", 10})
		s.right.Send(item{"b", 10})
		s.watermark(c.watermark - 1)
		g.Expect(out).To(EmitNothing(), c.why)
		s.watermark(c.watermark)
		g.Expect(out).To(EmitInOrder(EmittedAt(at(c.has), leftOnly(item{"a", 10}))), c.why)
		s.Finish()
		g.Expect(out).To(EmitCount(1))
	}
}

func TestARecordWhosePartnersAreAllPastComesAtOnce(t *testing.T) {
	g, s := NewWithT(t), newSides(t)
	out := harness.Collect(s.leftJoin(window.Between(-5*ms, -2*ms)))
	s.right.Send(item{"a", 6})
	s.watermark(9)
	s.left.Send(item{"a", 10}, item{"b", 10}, item{"c", 8})
	g.Expect(out).To(EmitInOrder(matched(item{"a", 10}, item{"a", 6}), leftOnly(item{"b", 10})))
	g.Expect(out).To(DropAsLate(item{"c", 8}))
}

func TestOnlyTheUnmatchedRecordsOfAnInstantComeAlone(t *testing.T) {
	s := newSides(t)
	out := harness.Collect(s.leftJoin(window.Between(0, 5*ms)))
	s.right.Send(item{"a", 10})
	s.left.SendAt(at(10), item{"a", 1})
	s.watermark(10) // removes the right record
	s.left.SendAt(at(10), item{"a", 2})
	s.Finish()
	NewWithT(t).Expect(out).To(EmitInOrder(matched(item{"a", 1}, item{"a", 10}), leftOnly(item{"a", 2})))
}

func TestOuterJoinsAgreeWithNestedLoops(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		lower := rng.IntN(13) - 8
		upper := lower + rng.IntN(6)
		opts := []harness.Option{harness.Parallelism(1 + rng.IntN(3))}
		batch := seed%4 == 0
		if batch {
			opts = append(opts, harness.Batch())
		}
		s, within := newSides(t, opts...), window.Between(time.Duration(lower)*ms, time.Duration(upper)*ms)
		full := s.fullJoin(within)
		gotLeft, gotFull := harness.CollectCommitted(s.leftJoin(within)), harness.CollectCommitted(full)
		counted := harness.Collect(harness.Window(harness.All(full), window.Tumbling(ms), func(window.Pane[struct{}], []match, func(int)) {}))

		var sent [2][]item
		for now := range 60 {
			side, v := rng.IntN(2), item{string(rune('a' + rng.IntN(3))), now + 1 + rng.IntN(4)}
			sent[side] = append(sent[side], v)
			[]*harness.Input[item]{s.left, s.right}[side].Send(v)
			s.watermark(now)
			if !batch && now%17 == 0 {
				s.Checkpoint()
			} else if !batch && now%23 == 0 {
				s.Crash(harness.Parallelism(1 + rng.IntN(3)))
			}
		}
		s.Finish()

		joins := func(l, r item) bool { return l.Key == r.Key && l.N+lower <= r.N && r.N <= l.N+upper }
		var want []match
		for _, l := range sent[0] {
			before := len(want)
			for _, r := range sent[1] {
				if joins(l, r) {
					want = append(want, matched(l, r))
				}
			}
			if len(want) == before {
				want = append(want, leftOnly(l))
			}
		}
		NewWithT(t).Expect(gotLeft).To(EmitInAnyOrder(want...), "seed %d", seed)
		for _, r := range sent[1] {
			if !slices.ContainsFunc(sent[0], func(l item) bool { return joins(l, r) }) {
				want = append(want, rightOnly(r))
			}
		}
		NewWithT(t).Expect(gotFull).To(EmitInAnyOrder(want...), "seed %d", seed)
		NewWithT(t).Expect(counted).To(DropNothing(), "seed %d", seed)
	}
}

func TestAFullJoinGivesTheSameInEverySchedule(t *testing.T) {
	harness.Explore(t, func(t harness.TB) {
		s := newSides(t, harness.Parallelism(2))
		out := harness.CollectCommitted(s.fullJoin(window.Between(0, 5*ms)))
		s.left.Send(item{"a", 1}, item{"b", 2})
		s.right.Send(item{"a", 6}, item{"b", 8})
		s.watermark(7)
		s.Finish()
		NewWithT(t).Expect(out).To(EmitInAnyOrder(matched(item{"a", 1}, item{"a", 6}), leftOnly(item{"b", 2}), rightOnly(item{"b", 8})))
	}, harness.Crashes(), harness.Budget(300))
}

func TestAJoinThatGaveNothingSaysWhy(t *testing.T) {
	named, within, tens := harness.Name("pairs"), window.Between(0, 5*ms), window.Tumbling(10*ms)
	interval := func(s sides) {
		harness.Collect(harness.IntervalJoin(byKey(s.left), byKey(s.right), within, pair, named))
	}
	join := func(w window.Spec) func(sides) {
		return func(s sides) {
			harness.Collect(harness.Join(byKey(s.left), byKey(s.right), w, func(_ window.Pane[string], l, r item, emit func(item)) { pair(l, r, emit) }, named))
		}
	}
	cogroup := func(s sides) {
		harness.Collect(harness.CoGroup(harness.All(s.left), harness.All(s.right), tens, func(window.Pane[struct{}], []item, []item, func(int)) {}, named))
	}
	send := func(left, right []item) func(sides) {
		return func(s sides) {
			s.left.Send(left...)
			s.right.Send(right...)
			s.Finish()
		}
	}
	var many []item
	for i := range 1500 {
		many = append(many, item{fmt.Sprint(i), i})
	}
	var pages harness.Transcript
	for _, c := range []struct {
		title      string
		build, run func(sides)
	}{
		{"other keys", interval, send([]item{{"a", 1}, {"b", 1}}, []item{{"A", 1}})},
		{"many keys", interval, send(many, nil)},
		{"too early", interval, send([]item{{"a", 10}, {"b", 10}}, []item{{"a", 30}, {"b", 8}})},
		{"too late, after the first was removed and a crash", interval, func(s sides) {
			s.left.Send(item{"a", 1})
			s.watermark(6)
			s.Checkpoint()
			s.Crash()
			s.right.Send(item{"a", 7})
		}},
		{"at the watermark", interval, func(s sides) { s.left.Send(item{"a", 1}); s.watermark(6); s.right.Send(item{"a", 6}) }},
		{"another era", interval, func(s sides) { s.left.Send(item{"a", 1}); s.right.SendAt(time.UnixMilli(1), item{"a", 1}) }},
		{"a join that gave something", interval, send([]item{{"a", 1}, {"b", 1}}, []item{{"a", 1}})},
		{"a left join", func(s sides) { harness.Collect(s.leftJoin(within)) }, func(s sides) { s.left.Send(item{"a", 1}) }},
		{"other keys in a window", join(tens), send([]item{{"a", 1}}, []item{{"b", 1}})},
		{"other windows", join(tens), send([]item{{"a", 9}, {"a", 90}}, []item{{"a", 10}})},
		{"other firings", join(tens.Trigger(window.Purging(window.AfterCount(1)))), send([]item{{"a", 1}}, []item{{"a", 1}})},
		{"a silent function", cogroup, send([]item{{"a", 1}}, []item{{"b", 1}})},
		{"one side of all records", cogroup, send([]item{{"a", 1}}, nil)},
	} {
		s := newSides(t)
		c.build(s)
		c.run(s)
		pages = append(append(pages, "# "+c.title), strings.Split(s.Explain(), "\n")...)
	}
	fixtures.Golden(t, "testdata/joins.golden", pages)
}

func TestAnOuterJoinKeepsAMatchedRecordAsLongAsAnInnerOne(t *testing.T) {
	h := harness.New(t)
	left, right := harness.Source[item](h, "left"), harness.Source[item](h, "right")
	out := harness.Collect(harness.FullIntervalJoin(byKey(left), byKey(right), window.Between(ms, 5*ms),
		func(l, r item, _, _ bool, emit func([2]int)) { emit([2]int{l.N, r.N}) }))
	left.SendAt(at(4), item{"a", 1})
	right.SendAt(at(6), item{"a", 9}, item{"b", 8})
	left.Watermark(at(5))
	right.Watermark(at(5))
	left.SendAt(at(5), item{"a", 2})
	h.Finish()
	NewWithT(t).Expect(out).To(EmitInOrder([2]int{1, 9}, [2]int{0, 8}, [2]int{2, 9}))
}

func TestAJoinThatFailsAtAWatermarkNamesTheRecordThatItHeld(t *testing.T) {
	fail := func(_, _ item, _ bool, _ func(int)) { panic("boom") }
	for name, join := range map[string]func(l, r harness.Keyed[string, item]) harness.Stream[int]{
		"outer": func(l, r harness.Keyed[string, item]) harness.Stream[int] {
			return harness.LeftIntervalJoin(l, r, window.Between(0, ms), fail)
		},
		"temporal": func(l, r harness.Keyed[string, item]) harness.Stream[int] {
			return harness.LeftTemporalJoin(l, harness.AsTable(r, nil), fail)
		},
	} {
		g, h := NewWithT(t), harness.New(t)
		left := harness.Source[item](h, "left")
		harness.Collect(join(byKey(left), byKey(harness.Source[item](h, "right"))))
		left.SendAt(at(1), item{"a", 7})
		g.Expect(h.Try(h.Finish)).To(MatchError(ContainSubstring(`key "a", on record item{Key: "a", N: 7}`)), name)
		g.Expect(h.Explain()).NotTo(Or(ContainSubstring("gave none"), ContainSubstring(": \n")), name)
	}
}
