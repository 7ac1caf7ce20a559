package matchers_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/link"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

// This file also shows that the three packages can be dot-imported together.
func TestSpecs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "matchers")
}

type pipeline struct {
	dropped        []link.Dropped
	total, reports int
}

func (p *pipeline) Sync()                          {}
func (p *pipeline) Why() string                    { return "a window has not fired" }
func (p *pipeline) Reported()                      { p.reports++ }
func (p *pipeline) Watermark() time.Time           { return second(5) }
func (p *pipeline) Dropped() ([]link.Dropped, int) { return p.dropped, p.total }
func (p *pipeline) Test() link.Test                { return link.NoTest{} }
func (p *pipeline) CheckAtEnd(func() error)        {}
func (p *pipeline) Settled() bool                  { return false }
func (p *pipeline) AwaitsClock() string            { return "" }

func (p *pipeline) sink() *testsink.Sink[int] {
	sink := testsink.New[int]()
	collect.Link(sink, p)
	return sink
}

func second(n time.Duration) time.Time { return clock.At(n * time.Second) }
func odd(n int) bool                   { return n%2 == 1 }

func fired() []testsink.Record[int] {
	return []testsink.Record[int]{{Value: 7, Time: second(4), Subtask: 1, Window: testsink.Window{Start: second(0), End: second(5), Timing: testsink.Late}}}
}

func dropped(total int) *testsink.Sink[int] {
	return (&pipeline{dropped: []link.Dropped{{Value: int64(3), Time: second(1)}}, total: total}).sink()
}

type job struct{ Run func() }

var _ = DescribeTable("verdicts",
	func(output any, m types.GomegaMatcher, want bool) {
		Expect(m.Match(output)).To(Equal(want))
		message := m.FailureMessage
		if want {
			message = m.NegatedFailureMessage
		}
		Expect(message(output)).NotTo(Or(ContainSubstring("changed"), ContainSubstring("cannot")))
	},
	Entry("duplicates count", []int{1, 1, 2}, EmitInAnyOrder(1, 2, 2), false),
	Entry("nothing expected", []int{1}, EmitInAnyOrder[int](), false),
	Entry("a tolerance", []float64{2, 3}, EmitInAnyOrder(2.0, 1.0).With(cmpopts.EquateApprox(0, 1)), true),
	Entry("mixed types", []any{"a", 2, nil}, EmitInAnyOrder[any](nil, BeNumerically(">", 1), "a"), true),
	Entry("in order", slices.Values([]int{1, 2}), EmitInOrder[any](1, BeNumerically(">", 1)), true),
	Entry("too few", []int{1}, EmitInOrder(1, 2), false),
	Entry("too many", []int{1, 2}, EmitInOrder(1), false),
	Entry("keys interleave", []int{2, 1, 4, 3}, EmitInOrderByKey(odd, 1, 3, 2, 4), true),
	Entry("a key out of order", []int{2, 3, 4, 1}, EmitInOrderByKey(odd, 1, 3, 2, 4), false),
	Entry("a key cut short", []int{2, 1}, EmitInOrderByKey(odd, 1, 3, 2), false),
	Entry("a matcher with a key", []int{2, 1}, EmitInAnyOrderByKey[any](odd, 2, EmittedForKey(true, Not(BeZero()))), true),
	Entry("a repeated key", []int{1, 2, 3}, EmitNoDuplicatesByKey(odd), false),
	Entry("distinct keys", []int{1, 2}, EmitNoDuplicatesByKey(odd), true),
	Entry("each of none", []int{}, EmitEach(Satisfy(odd)), false),
	Entry("each", []int{1, 3}, EmitEach(Satisfy(odd)), true),
	Entry("nothing", testsink.New[int](), EmitNothing(), true),
	Entry("something", []int{0}, EmitNothing(), false),
	Entry("a count", []int{0}, EmitCount(1), true),
	Entry("a wrong count", testsink.New[int](), EmitCount(1), false),
	Entry("nested elements", fired(), EmitInOrder(EmittedLate(EmittedInWindow(second(0), second(5), EmittedAt(second(4), 7)))), true),
	Entry("not early", fired(), EmitInOrder(EmittedEarly(7)), false),
	Entry("not on time", fired(), EmitInOrder(EmittedOnTime(7)), false),
	Entry("another window", fired(), EmitInOrder(EmittedInWindow(second(0), second(6), 7)), false),
	Entry("a record", fired(), EmitInOrder(testsink.Record[int]{Value: 7, Time: second(4)}), true),
	Entry("a record without its time", fired(), EmitInOrder(testsink.Record[int]{Value: 7}), false),
	Entry("an element alone", fired()[0], EmittedAt(second(4), 7), true),
	Entry("the watermark", dropped(1), HaveWatermark(second(5)), true),
	Entry("no watermark", dropped(1), HaveWatermark(time.Time{}), false),
	Entry("dropped", dropped(1), DropAsLate(EmittedAt(second(1), int64(3))), true),
	Entry("more dropped than kept", dropped(2), DropAsLate[int64](3), false),
	Entry("some dropped", dropped(1), DropNothing(), false),
	Entry("none dropped", new(pipeline).sink(), DropNothing(), true),
)

var _ = DescribeTable("errors",
	func(output any, m types.GomegaMatcher, text string) {
		Expect(m.Match(output)).Error().To(MatchError(ContainSubstring(text)))
	},
	Entry(nil, testsink.New[int64](), EmitInAnyOrder(1, 2), "untyped constant"),
	Entry(nil, []int{}, EmitInOrder([]int{1}), "want..."),
	Entry(nil, []int{}, EmitInOrder[string](), "type string"),
	Entry(nil, fired(), EmitNoneOf(EmittedAt(second(1), "a")), "type string"),
	Entry(nil, []int{7}, EmitInOrder(EmittedAt(second(1), 7)), "no time"),
	Entry(nil, fired(), EmittedAt(second(1), 7), "one record"),
	Entry(nil, []int{1}, EmitNoneOf(HaveField("X", 1)), "cannot be matched"),
	Entry(nil, []float64{math.NaN()}, EmitNoneOf(math.NaN()), "not equal to itself"),
	Entry(nil, []int{1}, EmitAtLeast[int](), "never fail"),
	Entry(nil, []int{1}, EmitInOrderByKey(odd, BeZero()), "EmittedForKey"),
	Entry(nil, []int{}, EmitInOrder[int]().With(cmp.Ignore()), "unfiltered"),
	Entry(nil, []job{{func() {}}}, EmitInOrder(job{func() {}}), "functions"),
	Entry(nil, []job{{func() {}}}, EmitInOrder(job{func() {}}).With(cmpopts.EquateEmpty()), "functions"),
	Entry(nil, []map[float64]int{{math.NaN(): 1}}, EmitInOrder(map[float64]int{math.NaN(): 1}), "NaN"),
	Entry(nil, (*testsink.Sink[int])(nil), EmitNothing(), "nil"),
	Entry(nil, testsink.New[int](), DropNothing(), "no harness"),
	Entry(nil, dropped(2), DropAsLate[int64](3, 3), "only the first 1"),
	Entry(nil, dropped(1), DropAsLate(3), "type int64"),
	Entry(nil, []int{1}, EmitCount(1).With(cmpopts.EquateEmpty()), "With have no effect"),
	Entry(nil, []int{}, EmitNothing().With(cmpopts.EquateEmpty()), "With have no effect"),
	Entry(nil, dropped(1), HaveWatermark(second(5)).With(cmpopts.EquateEmpty()), "With have no effect"),
	Entry(nil, dropped(1), DropNothing().With(cmpopts.EquateEmpty()), "With have no effect"),
	Entry(nil, []int{1}, EmitEach(Equal(1)).With(cmpopts.EquateEmpty()), "With have no effect"),
	Entry(nil, []int{1}, EmitNothing().OnlyLate(), "no window"),
	Entry(nil, []testsink.Record[int]{{Value: 1}}, EmitNothing().OnlyEarly(), "no window"),
	Entry(nil, []int{1}, EmitCount(1).OnlyLastByKey("User"), "it is a string"),
	Entry(nil, []string{"a"}, EmitCount(1).OnlyLastByKey(odd), "takes a int"),
	Entry(nil, dropped(1), DropNothing().OnlyLate(), "only some"),
)

var _ = Describe("a failure message", func() {
	It("says why, and only then tells the harness", func() {
		p, m := new(pipeline), EmitInOrder(1)
		out := p.sink()
		Expect(out).NotTo(m)
		Expect(p.reports).To(BeZero())
		Expect(m.FailureMessage(out)).To(HaveSuffix("\nwhy: a window has not fired"))
		Expect(p.reports).To(Equal(1))
	})

	It("describes what Match saw, of the output that it is asked about", func() {
		left, m := []int{2}, EmitInOrder(1)
		once := func(yield func(int) bool) {
			slices.Values(left)(yield)
			left = nil
		}
		Expect(once).NotTo(m)
		Expect(m.FailureMessage(once)).To(ContainSubstring("want 1, got 2"))
		Expect(m.FailureMessage([]int{3})).To(ContainSubstring("want 1, got 3"))
	})

	It("tells apart the sequences that a shared matcher saw", func() {
		once := func(n int) func(func(int) bool) {
			return func(yield func(int) bool) { yield(n); n = 0 }
		}
		m, two, three := EmitInOrder(1), once(2), once(3)
		Expect(two).NotTo(m)
		Expect(three).NotTo(m)
		Expect(m.FailureMessage(two)).To(ContainSubstring("want 1, got 2"))
		Expect(m.FailureMessage(three)).To(ContainSubstring("want 1, got 3"))
	})

	It("has a cause that a user's own matcher can get", func() {
		p := new(pipeline)
		Expect(Why(p.sink())).To(Equal("a window has not fired"))
		Expect(p.reports).To(Equal(1))
		Expect(Why([]int{1}) + Why((*testsink.Sink[int])(nil))).To(BeEmpty())
	})

	It("may be built while goroutines fill the sink and Match runs", func() {
		out, m := testsink.New[int](), EmitInAnyOrder[any](1, Not(BeZero()))
		for _, n := range []int{1, 2} {
			go func() {
				m.FailureMessage(out)
				out.Add(n)
			}()
		}
		Eventually(out, time.Minute).Should(m)
		Consistently(out, 20*time.Millisecond).Should(m)
	})
})
