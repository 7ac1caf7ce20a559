package harness_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

type stamped struct {
	item
	At time.Time
}

// result is a window's sum, with its bounds relative to where the records start.
type result struct {
	Key        string
	Start, End time.Duration
	Sum        int
}

const disorder = 20

// eachSeed runs a law on records in time order, and the same with each delayed
// by less than the bound, for windows of every shape.
func eachSeed(t *testing.T, law func(g *WithT, w window.Spec, ordered, shuffled []stamped)) {
	t.Parallel()
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var ordered []stamped
		arrival := map[int]int{}
		for i, now := 0, 0; i < 150; i++ {
			now += rng.IntN(5)
			arrival[i] = now + rng.IntN(disorder+1)
			ordered = append(ordered, stamped{item{string(rune('a' + rng.IntN(3))), i}, at(now)})
		}
		shuffled := slices.SortedStableFunc(slices.Values(ordered), func(a, b stamped) int { return cmp.Compare(arrival[a.N], arrival[b.N]) })
		for _, w := range []window.Spec{window.Tumbling(10 * ms), window.Sliding(25*ms, 4*ms).Offset(-3 * ms), window.Sliding(3*ms, 8*ms), window.Session(6 * ms)} {
			law(NewWithT(t), w, ordered, shuffled)
		}
	}
}

func windowSums(g *WithT, w window.Spec, records []stamped, origin time.Time, opts ...harness.Option) (out *testsink.Sink[result]) {
	g.Expect(harness.Execute(func(h *harness.Harness) {
		in := harness.Elements(h, records...).OutOfOrder(disorder * ms).EventTime(func(r stamped) time.Time { return origin.Add(r.At.Sub(at(0))) })
		out = harness.Collect(harness.AggregateWindow(harness.KeyBy(in, func(r stamped) string { return r.Key }), w,
			func(total int, r stamped) int { return total + r.N }, func(a, b int) int { return a + b },
			func(p window.Pane[string], total int, emit func(result)) {
				emit(result{p.Key, p.Start.Sub(origin), p.End.Sub(origin), total})
			}))
	}, opts...)).To(Succeed())
	g.Expect(out.Len()).To(BeNumerically(">", 5))
	return out
}

func TestDisorderWithinTheBoundChangesNoWindow(t *testing.T) {
	eachSeed(t, func(g *WithT, w window.Spec, ordered, shuffled []stamped) {
		g.Expect(windowSums(g, w, shuffled, at(0))).To(EmitInAnyOrder(windowSums(g, w, ordered, at(0)).Values()...))
	})
}

func TestBatchAndStreamingAgreeWhenNothingIsLate(t *testing.T) {
	eachSeed(t, func(g *WithT, w window.Spec, _, shuffled []stamped) {
		want := EmitInAnyOrder(windowSums(g, w, shuffled, at(0)).Values()...)
		g.Expect(windowSums(g, w, shuffled, at(0), harness.Batch())).To(want)
		g.Expect(windowSums(g, w, shuffled, at(0), harness.Batch(), harness.Parallelism(2))).To(want)
	})
}

func TestWindowsAreTheSameInAnyYear(t *testing.T) {
	eachSeed(t, func(g *WithT, w window.Spec, _, shuffled []stamped) {
		want := EmitInOrder(windowSums(g, w, shuffled, at(0)).Values()...)
		for _, origin := range []time.Time{
			time.UnixMilli(-200), // the records cross 1970
			time.Date(1, 2, 1, 0, 0, 0, 999_999, time.UTC).Truncate(ms),
			time.Date(1903, 1, 1, 0, 0, 0, 0, time.FixedZone("", -3600)),
			time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		} {
			g.Expect(windowSums(g, w, shuffled, origin)).To(want)
		}
	})
}

func TestEventTimeIsRoundedDown(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	out := harness.Collect(in)
	in.SendAt(time.Unix(0, 1_999_999), 1)
	in.SendAt(time.Unix(0, -1), 2)
	NewWithT(t).Expect(out).To(EmitInOrder(EmittedAt(time.UnixMilli(1), 1), EmittedAt(time.UnixMilli(-1), 2)))
}

// The store forgets idle keys in sweeps, which must never take a live one.
func TestManyKeysComeAndGo(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in").EventTime(at).OutOfOrder(0)
	out := harness.Collect(harness.ReduceWindow(harness.KeyBy(in, func(n int) int { return n / 2 }), window.Tumbling(1000*ms), func(a, b int) int { return a + b }))
	var want []int
	for n := 0; n < 30_000; n += 2 {
		in.Send(n, n+1)
		want = append(want, 2*n+1)
	}
	h.Finish()
	NewWithT(t).Expect(out).To(EmitInOrder(want...))
}
