package harness_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
)

// alarms sets a timer of each record's N milliseconds, and emits its key and N when it fires.
func alarms(in harness.Stream[item], kind harness.TimerKind) *harness.Processed[string, int, item] {
	return harness.Process(byKey(in), func(c *counter, v item) error {
		if kind == harness.EventTimer {
			c.SetEventTimer(at(v.N))
		} else {
			c.SetProcessingTimer(at(v.N))
		}
		return nil
	}, func(c *counter, t harness.Timer) error {
		c.Emit(item{c.Key(), int(t.At.Sub(at(0)) / ms)})
		return nil
	}, harness.Name("alarms"))
}

func TestABigJumpLosesNoTick(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[item](h, "in")
	type ticking = harness.Context[string, int, time.Time]
	out := harness.Collect(harness.Process(byKey(in), func(c *ticking, _ item) error {
		c.SetProcessingTimer(c.Now().Add(5 * time.Minute))
		return nil
	}, func(c *ticking, _ harness.Timer) error {
		c.Emit(c.Now())
		c.SetProcessingTimer(c.Now().Add(5 * time.Minute))
		return nil
	}))
	in.Send(item{})
	h.Advance(time.Hour)
	var want []time.Time
	for i := range 12 {
		want = append(want, clock.At(time.Duration(i+1)*5*time.Minute))
	}
	NewWithT(t).Expect(out).To(EmitInOrder(want...))
}

func TestFinishDropsProcessingTimeTimers(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	in := harness.Source[item](h, "in")
	p := alarms(in, harness.ProcessingTimer)
	out := harness.Collect(p)
	in.Send(item{"a", 60_000})
	g.Expect(p.Timers()).To(Equal([]harness.PendingTimer[string]{{Key: "a", At: at(60_000), Kind: harness.ProcessingTimer}}))
	h.Finish()
	g.Expect(out).To(EmitNothing())
	g.Expect(p.Timers()).To(BeEmpty())
	g.Expect(h.Explain()).To(ContainSubstring("1 processing-time timer dropped by Finish"))
}

func TestCancelFiresNothing(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[item](h, "in")
	out := harness.Collect(alarms(in, harness.EventTimer))
	in.Send(item{"a", 1})
	h.Cancel()
	NewWithT(t).Expect(out).To(EmitNothing())
}

func TestTimersDueTogetherFireInTheOrderSet(t *testing.T) {
	h := harness.New(t)
	first, second, direct := harness.Source[item](h, "first"), harness.Source[item](h, "second"), harness.Source[item](h, "direct")
	out := harness.Collect(harness.Union(alarms(first, harness.ProcessingTimer), alarms(second, harness.ProcessingTimer), direct))
	second.Send(item{"z", 5})
	h.Clock().AfterFunc(5*ms, func() { direct.Send(item{"clock", out.Len()}) })
	first.Send(item{"y", 5}, item{"x", 4}, item{"y", 5})
	second.Send(item{"a", 5})
	h.Advance(5 * ms)
	NewWithT(t).Expect(out).To(EmitInOrder(item{"x", 4}, item{"z", 5}, item{"clock", 2}, item{"y", 5}, item{"a", 5}))
}

func TestStateCanBePresetReadAndListed(t *testing.T) {
	for _, parallelism := range []int{1, 2} {
		g := NewWithT(t)
		h := harness.New(t, harness.Parallelism(parallelism))
		p := harness.Process(byKey(harness.Elements(h, item{Key: "z"}, item{Key: "b"}, item{Key: "a"})), count, nil)
		out := harness.Collect(p)
		p.SetState("b", 10)
		g.Expect(out).To(EmitInOrder(item{"z", 1}, item{"b", 11}, item{"a", 1}))
		p.SetState("new", 5)
		g.Expect(p.Keys()).To(Equal([]string{"b", "z", "a", "new"}))
		g.Expect(fmt.Sprint(p.State("b"))).To(Equal("11 true"))
		g.Expect(fmt.Sprint(p.State("nobody"))).To(Equal("0 false"))
	}
}

func TestLookingAtStateDoesNotRenewIt(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	p := harness.Process(byKey(harness.Elements(h, item{Key: "a"})), count, nil).TimeToLive(10 * ms).RefreshOnRead()
	h.Advance(9 * ms)
	g.Expect(fmt.Sprint(p.State("a"))).To(Equal("1 true"))
	h.Advance(ms)
	g.Expect(p.Keys()).To(BeEmpty())
}

func TestSideOutputsAreTyped(t *testing.T) {
	g := NewWithT(t)
	const sizes, names = harness.Side[int]("sizes"), harness.Side[string]("names")
	run := func(emitted harness.Side[string]) error {
		return harness.Execute(func(h *harness.Harness) {
			in := harness.Source[item](h, "in")
			out := harness.Collect(harness.SideOutput(harness.Process(byKey(in), func(c *counter, v item) error {
				sizes.Emit(c, v.N)
				emitted.Emit(c, v.Key)
				return nil
			}, nil), sizes))
			in.SendAt(at(3), item{"a", 7})
			g.Expect(out).To(EmitInOrder(EmittedAt(at(3), 7)))
		})
	}
	g.Expect(run(names)).To(Succeed())
	g.Expect(run("sizes")).To(MatchError(ContainSubstring(`side output "sizes" is used for string and for another type`)))
}

func TestBatchModeGoesKeyByKeyInTimeOrder(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t, harness.Batch())
	left, right := harness.Source[item](h, "left").EventTime(func(v item) time.Time { return at(v.N) }), harness.Source[item](h, "right")
	type logging = harness.Context[string, int, string]
	onRecord := func(c *logging, v item) error {
		c.Emit(fmt.Sprint(v, c.Watermark().IsZero()))
		c.SetEventTimer(at(0))
		c.SetProcessingTimer(at(50))
		return nil
	}
	out := harness.Collect(harness.CoProcess(byKey(left), byKey(right), onRecord, onRecord, func(c *logging, t harness.Timer) error {
		c.Emit(fmt.Sprint(c.Key(), " ", t.Kind))
		c.SetEventTimer(at(99))
		return nil
	}))
	totals := harness.Collect(harness.Reduce(byKey(left), sum))

	left.Send(item{"z", 5}, item{"a", 9})
	left.Watermark(at(20))
	left.Send(item{"z", 1})
	right.SendAt(at(1), item{"z", 0})
	left.Close()
	g.Expect(totals).To(EmitInOrder(EmittedAt(clock.End(), item{"z", 6}), EmittedAt(clock.End(), item{"a", 9})))
	g.Expect(out).To(EmitNothing())
	g.Expect(h.Explain()).To(ContainSubstring("holds 4 records until all its inputs have ended"))
	h.Finish()
	g.Expect(out).To(EmitInOrder("{z 1} true", "{z 0} true", "{z 5} true", "z event-time", "z processing-time",
		"{a 9} true", "a event-time", "a processing-time"))
	g.Expect(h.Explain()).To(ContainSubstring("ignored 4 timers set by other timers"))
}
