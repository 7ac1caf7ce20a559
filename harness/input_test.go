package harness_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
)

func TestElementsRunInTheOrderDeclaredAtTheFirstRead(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	values := []int{1, 2}
	first, second := harness.Elements(h, values...), harness.Elements(h, 3)
	values[0] = 9
	out := harness.Collect(harness.Union(second, first))
	g.Expect(out).To(EmitInOrder(1, 2, 3))
	g.Expect(out.Watermark()).To(Equal(clock.End()))
}

func TestASilentPartitionHoldsTheWindowUntilItIsIdle(t *testing.T) {
	g := NewWithT(t)
	h, in, sums := summed(t, window.Tumbling(10*ms))
	out := harness.Collect(sums)
	in.Partitions(2).Partition(0).SendAt(at(1), item{"a", 1})
	in.Partition(0).Watermark(at(100))
	g.Expect(out).To(EmitNothing())
	g.Expect(h.Explain()).To(ContainSubstring(`"in" partition 1 has sent no watermark`))
	in.Partition(1).Idle()
	g.Expect(out).To(EmitInOrder(item{"a", 1}))
}

func TestAClosedPartitionDoesNotEndAnIdleOne(t *testing.T) {
	g := NewWithT(t)
	in := harness.Source[int](harness.New(t), "in").Partitions(2)
	out := harness.Collect(in)
	in.Watermark(at(5))
	in.Partition(0).Idle()
	in.Partition(1).Close()
	g.Expect(out.Watermark()).To(Equal(at(5)))
	in.Partition(0).Watermark(at(7))
	g.Expect(out.Watermark()).To(Equal(at(7)))
	in.Partition(0).Close()
	g.Expect(out.Watermark()).To(Equal(clock.End()))
}

func TestEachPartitionHasItsOwnOutOfOrderWatermark(t *testing.T) {
	in := harness.Source[int](harness.New(t), "in").Partitions(2).EventTime(at).OutOfOrder(2 * ms)
	out := harness.Collect(in)
	in.Send(50, 10, 60) // dealt in turn
	NewWithT(t).Expect(out.Watermark()).To(Equal(at(7)))
}

func TestAnInputGoesIdleAfterItsTimeout(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	busy, quiet := harness.Source[int](h, "busy"), harness.Source[int](h, "quiet").IdleAfter(time.Minute)
	out := harness.Collect(harness.Union(busy, quiet))
	busy.Watermark(at(5))
	h.Advance(59 * time.Second)
	quiet.Send(1)
	h.Advance(time.Minute - ms)
	g.Expect(out.Watermark()).To(BeZero())
	h.Advance(ms)
	g.Expect(out.Watermark()).To(Equal(at(5)))

	quiet.Watermark(at(6))
	busy.Watermark(at(9))
	g.Expect(out.Watermark()).To(Equal(at(6)), "it woke")
	h.Advance(time.Minute)
	g.Expect(out.Watermark()).To(Equal(at(9)), "it timed out again")
}

func TestAGeneratorOfOnesOwn(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	in := harness.Source[string](h, "in").GenerateWatermarks(func(int) harness.WatermarkGenerator[string] {
		return harness.WatermarkGenerator[string]{
			OnRecord: func(v string, at time.Time) (watermark time.Time) {
				if v == "commit" {
					watermark = at
				}
				return watermark
			},
			OnTick: func(now time.Time) time.Time { return now.Add(-time.Second) },
			Period: 400 * ms,
		}
	})
	out := harness.Collect(in)
	in.SendAt(at(7), "commit")
	in.SendAt(at(9), "insert")
	h.Advance(time.Second)
	g.Expect(out.Watermark()).To(Equal(at(7)))
	h.Advance(time.Second - ms)
	g.Expect(out.Watermark()).To(Equal(at(600)))
}

func TestWithEventTimePassesOnlyTheFinalWatermark(t *testing.T) {
	g := NewWithT(t)
	h := harness.New(t)
	in := harness.Source[item](h, "in")
	out := harness.Collect(tumble(harness.WithEventTime(in, func(v item) time.Time { return at(v.N) })))
	in.Send(item{"a", 1}, item{"a", 12})
	in.Watermark(at(100))
	g.Expect(out).To(EmitNothing())
	g.Expect(h.Explain()).To(ContainSubstring("passes only the final watermark"))
	h.Finish()
	g.Expect(out).To(EmitInOrder(EmittedAt(at(9), item{"a", 1}), EmittedAt(at(19), item{"a", 12})))
}
