package matchers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

type trade struct {
	User      string
	ID, Cents int
}

type basket struct {
	trade
	Items []string
	Tags  map[string]int
	At    time.Time
}

// trades returns n distinct records, of which none is among those of another offset.
func trades(n, offset int) []trade {
	list := make([]trade, n)
	for i := range list {
		list[i] = trade{"user" + strconv.Itoa(i%1000), i, i%100 + offset}
	}
	return list
}

func shuffled[T any](list []T) []T {
	list = slices.Clone(list)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// assert does what Expect(output).To(m) does.
func assert(b *testing.B, output any, m *OutputMatcher, want bool) {
	ok, err := m.Match(output)
	if ok != want || err != nil || !ok && m.FailureMessage(output) == "" {
		b.Fatal(ok, err)
	}
}

func BenchmarkMatchers(b *testing.B) {
	user := func(t trade) string { return t.User }
	for _, n := range []int{10, 10_000, 1_000_000} {
		want, others := trades(n, 0), trades(n, 1)
		mixed, same := shuffled(want), slices.Repeat(want[:1], n)
		for _, c := range []struct {
			m         *OutputMatcher
			good, bad []trade
		}{
			{EmitInAnyOrder(mixed...), want, others},
			{EmitInAnyOrderByKey(user, mixed...), want, others},
			{EmitInOrder(want...), want, others},
			{EmitInOrderByKey(user, want...), want, others},
			{EmitAtLeast(mixed...), want, others},
			{EmitNoneOf(mixed...), others, want},
			{EmitNoDuplicates(), want, same},
			{EmitNoDuplicatesByKey(func(t trade) int { return t.ID }), want, same},
			{EmitEach(want[0]), same, others},
		} {
			oneWrong := slices.Clone(c.good)
			oneWrong[n/2] = c.bad[n/2]
			for i, got := range [][]trade{c.good, oneWrong, c.bad} {
				for _, options := range [][]cmp.Option{nil, {cmpopts.IgnoreFields(trade{}, "User")}} {
					b.Run(fmt.Sprintf("%v/%d/%s/options=%d", c.m, n, []string{"pass", "one", "all"}[i], len(options)), func(b *testing.B) {
						for m := c.m.With(options...); b.Loop(); {
							assert(b, got, m, i == 0)
						}
					})
				}
			}
		}
	}
}

func BenchmarkBesideAMap(b *testing.B) {
	want := trades(100_000, 0)
	got, oneWrong := shuffled(want), shuffled(want)
	oneWrong[7].Cents = -1
	b.Run("map", func(b *testing.B) {
		for b.Loop() {
			counts := make(map[trade]int, len(want))
			for _, t := range want {
				counts[t]++
			}
			for _, t := range got {
				counts[t]--
			}
		}
	})
	benchmarkAnyOrder(b, "pass", got, EmitInAnyOrder(want...), true)
	benchmarkAnyOrder(b, "one", oneWrong, EmitInAnyOrder(want...), false)
}

func BenchmarkShapes(b *testing.B) {
	var baskets []basket
	var exact, near []float64
	for i, t := range trades(100_000, 0) {
		baskets = append(baskets, basket{t, []string{t.User, "tea"}, map[string]int{t.User: i}, time.UnixMilli(int64(i))})
		exact, near = append(exact, float64(i)), append(near, float64(i)+0.7)
	}
	benchmarkAnyOrder(b, "nested", shuffled(baskets), EmitInAnyOrder(baskets...), true)
	benchmarkAnyOrder(b, "tolerance", shuffled(near), EmitInAnyOrder(exact...).With(cmpopts.EquateApprox(0, 1)), true)
}

func benchmarkAnyOrder(b *testing.B, name string, output any, m *OutputMatcher, want bool) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			assert(b, output, m, want)
		}
	})
}

func BenchmarkTinyMatch(b *testing.B) {
	want, out := trades(4, 0), testsink.New[trade]()
	for _, t := range shuffled(want) {
		out.Add(t)
	}
	for b.Loop() {
		assert(b, out, EmitInAnyOrder(want...), true)
	}
}
