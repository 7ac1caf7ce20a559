package harness_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

func TestAWindowFiresAtItsLastInstant(t *testing.T) {
	for _, c := range []struct {
		watermark, fired int
		why              string
	}{
		{8, 0, "a record for the last instant may still come"},
		{9, 1, "the watermark covers the last instant"},
		{19, 1, "a watermark may jump over the end"},
	} {
		_, in, sums := summed(t, window.Tumbling(10*ms))
		out := harness.Collect(sums)
		in.SendAt(at(1), item{"a", 1})
		in.Watermark(at(c.watermark))
		NewWithT(t).Expect(out.Len()).To(Equal(c.fired), c.why)
	}
}

func TestOffByOne(t *testing.T) {
	g := NewWithT(t)
	_, in, sums := summed(t, window.Tumbling(10*ms))
	out := harness.Collect(sums)
	in.Watermark(at(8))
	in.SendAt(at(8), item{"a", 1})
	in.Watermark(at(9))
	in.SendAt(at(9), item{"a", 2})
	g.Expect(out).To(EmitInOrder(EmittedAt(at(9), item{"a", 1})))
	dropped, total := sums.Dropped()
	g.Expect(dropped).To(Equal([]harness.Dropped{{Value: item{"a", 2}, Time: at(9), Watermark: at(9)}}))
	g.Expect(total).To(Equal(1))
}

func TestEachFiringKnowsItsWindowTimingAndIndex(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	in := harness.Source[item](h, "in")
	w := window.Tumbling(10 * ms).AllowedLateness(5 * ms).Trigger(window.EveryEventTime(5 * ms))
	panes := harness.Window(byKey(in), w, func(p window.Pane[string], _ []item, emit func(window.Pane[string])) { emit(p) })
	out, late := harness.Collect(harness.Map(panes, same)), harness.Collect(panes.Late())
	keyedAgain := harness.Collect(harness.Reduce(harness.All(panes), func(_, b window.Pane[string]) window.Pane[string] { return b }))

	in.SendAt(at(1), item{"a", 1})
	in.Watermark(at(9))
	in.SendAt(at(2), item{"a", 2})
	g.Expect(panes.Windows()).To(Equal([]window.Open[string]{{Key: "a", Start: at(0), End: at(10), Records: 2, Firings: 3}}))
	in.Watermark(at(14))
	in.SendAt(at(3), item{"a", 3})

	records := out.Records()
	g.Expect(records).To(HaveLen(3))
	for i, timing := range []window.Timing{window.Early, window.OnTime, window.Late} {
		g.Expect(records[i]).To(Equal(testsink.Record[window.Pane[string]]{
			Value: window.Pane[string]{Key: "a", Start: at(0), End: at(10), Timing: timing, Firing: i}, Time: at(9),
			Window: testsink.Window{Start: at(0), End: at(10), Timing: timing, Firing: i},
		}))
	}
	g.Expect(keyedAgain.Records()).To(HaveEach(HaveField("Window", BeZero())))
	g.Expect(late).To(EmitInOrder(EmittedAt(at(3), item{"a", 3})))
	g.Expect(panes.Windows()).To(BeEmpty())
	g.Expect(panes.Watermark()).To(Equal(at(14)))
}

func TestAFunctionMayKeepAndChangeItsSlices(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	var kept [][]int
	harness.Window(harness.All(in), window.Tumbling(10*ms).Trigger(window.AfterCount(2)), func(_ window.Pane[struct{}], values []int, _ func(int)) {
		slices.Reverse(values)
		kept = append(kept, values)
		_ = append(kept[0], -1)
	})
	in.SendAt(at(1), 1, 2, 3, 4)
	in.Watermark(at(10))
	in.SendAt(at(11), 5, 6)
	NewWithT(t).Expect(kept).To(Equal([][]int{{2, 1}, {4, 3, 2, 1}, {6, 5}}))
}

func TestEachSideOfACoGroupHasItsLateRecords(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	numbers, words := harness.Source[int](h, "numbers"), harness.Source[string](h, "words")
	both := harness.CoGroup(harness.All(numbers), harness.All(words), window.Tumbling(10*ms), func(window.Pane[struct{}], []int, []string, func(bool)) {})
	late := harness.Collect(both.LateRight())
	numbers.Watermark(at(9))
	words.Watermark(at(9))
	numbers.SendAt(at(1), 1)
	words.SendAt(at(1), "one")
	g.Expect(late).To(EmitInOrder("one"))
	dropped, _ := both.Dropped()
	g.Expect(dropped).To(HaveExactElements(HaveField("Value", 1)))
}

func TestASlidingCountWindowSpansBothInputs(t *testing.T) {
	h := harness.New(t)
	numbers, words := harness.Source[int](h, "numbers"), harness.Source[string](h, "words")
	out := harness.Collect(harness.CoGroup(harness.All(numbers), harness.All(words), window.SlidingCount(3, 2),
		func(_ window.Pane[struct{}], l []int, r []string, emit func(string)) { emit(fmt.Sprint(l, r)) }))
	numbers.Send(1)
	words.Send("a", "b")
	numbers.Send(2)
	NewWithT(t).Expect(out).To(EmitInOrder("[1] [a]", "[2] [a b]"))
}

func TestAGapFunctionMayTakeAnInterface(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[time.Duration](h, "in")
	gaps := window.SessionBy(func(d fmt.Stringer) time.Duration { return d.(time.Duration) })
	out := harness.Collect(harness.ReduceWindow(harness.All(in), gaps, func(a, b time.Duration) time.Duration { return a + b }))
	in.SendAt(at(2), 3*ms)
	in.SendAt(at(0), 2*ms)
	in.SendAt(at(0), 5*ms) // exactly the merged session, where Flink loses the others
	h.Finish()
	NewWithT(t).Expect(out).To(EmitInOrder(EmittedAt(at(4), 10*ms)))
}

func TestAGlobalWindowWithAPeriodicTriggerEnds(t *testing.T) {
	h, in, sums := summed(t, window.Global().Trigger(window.EveryEventTime(5*ms)))
	out := harness.Collect(sums)
	in.SendAt(at(1), item{"a", 1})
	h.Finish()
	NewWithT(t).Expect(out).To(EmitInOrder(EmittedAt(clock.End(), item{"a", 1}), EmittedAt(clock.End(), item{"a", 1})))
}

func TestACustomTriggerSeesItsWindowAndBothTimes(t *testing.T) {
	var seen []time.Time
	h, in, _ := summed(t, window.Tumbling(10*ms).Trigger(window.Custom(window.TriggerFuncs[item, int]{
		OnRecord: func(c window.TriggerContext, _ *int, _ item) window.Action {
			seen = []time.Time{c.Start(), c.Last(), c.Time(), c.Watermark(), c.Now()}
			return window.Continue
		},
	})))
	in.Watermark(at(4))
	h.Advance(70 * ms)
	in.SendAt(at(13), item{"a", 1})
	NewWithT(t).Expect(seen).To(Equal([]time.Time{at(10), at(19), at(13), at(4), at(70)}))
}

func TestACustomTriggerUsesTheClockAndCannotKeepAWindowOpen(t *testing.T) {
	g := NewWithT(t)
	quiet := window.Custom(window.TriggerFuncs[item, time.Time]{
		OnRecord: func(c window.TriggerContext, due *time.Time, _ item) window.Action {
			c.DeleteEventTimer(c.Last())
			c.DeleteProcessingTimer(*due)
			*due = c.Now().Add(time.Second)
			c.SetProcessingTimer(*due)
			return window.Continue
		},
		OnProcessingTimer: func(window.TriggerContext, *time.Time, time.Time) window.Action { return window.FireAndPurge },
	})
	h, in, sums := summed(t, window.Tumbling(10*ms).Trigger(quiet))
	out := harness.Collect(sums)
	for range 3 {
		in.SendAt(at(1), item{"a", 1})
		h.Advance(999 * ms)
	}
	g.Expect(out).To(EmitNothing())
	h.Advance(ms)
	g.Expect(out).To(EmitInOrder(item{"a", 3}))
	in.Watermark(at(9))
	g.Expect(sums.Windows()).To(BeEmpty())
}
