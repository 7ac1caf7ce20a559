package bubble_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/spy"
)

func TestOutputCarriesTheExactTime(t *testing.T) {
	h, in, out := start(t, delay[int](1500*time.Nanosecond))
	in.SendAt(clock.At(time.Hour), 1)
	h.Advance(time.Second)
	expect(t, out, "1@1.5µs")
}

func TestATimerFiresBeforeInputOfTheSameInstant(t *testing.T) {
	h, in, out := start(t, batches(10, time.Second))
	h.Clock().AfterFunc(time.Second, func() { in.Send(2) })
	in.Send(1)
	h.Advance(2 * time.Second)
	expect(t, out, "[1]@1s [2]@2s")
}

func TestWindowsAfterAStageFireAsTheClockMoves(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	out := harness.Collect(sums(bubble.Stage(in, delay[int](0), harness.Name("relay")), window.Tumbling(5*time.Second)))
	in.Send(1)
	h.Advance(5*time.Second - 1)
	in.Send(2) // in the window's last instant
	expect(t, out, "")
	contains(t, h.Explain(), `stage "relay" is at 4.998s`, "follows the clock: call Advance")
	h.Advance(1)
	expect(t, out, "3@4.999s")
}

func TestOneAdvanceMovesEverythingInTimeOrder(t *testing.T) {
	h := harness.New(t)
	var log []string
	note := func(what string) { log = append(log, fmt.Sprint(what, "@", h.Clock().Since(clock.At(0)))) }
	noted := func(what string, s harness.Stream[int]) harness.Stream[int] {
		harness.ForEach(s, func(int) { note(what) })
		return s
	}
	type timed = harness.Context[struct{}, int, int]

	in := harness.Source[int](h, "in")
	s := noted("first stage", bubble.Stage(in, delay[int](time.Second)))
	s = noted("window", sums(s, window.Tumbling(5*time.Second)))
	s = noted("second stage", bubble.Stage(s, delay[int](2*time.Second)))
	s = noted("timer", harness.Process(harness.All(s),
		func(c *timed, _ int) error { c.SetProcessingTimer(c.Now().Add(3 * time.Second)); return nil },
		func(c *timed, _ harness.Timer) error { c.Emit(0); return nil }))
	noted("third stage", bubble.Stage(s, delay[int](time.Second)))
	h.Clock().AfterFunc(6*time.Second, func() { note("callback") })

	in.Send(1)
	h.Advance(time.Hour)
	want := []string{"first stage@1s", "window@5s", "callback@6s", "second stage@7s", "timer@10s", "third stage@11s"}
	if !slices.Equal(log, want) {
		t.Errorf("got %v, want %v", log, want)
	}
}

func TestCancelKeepsTheStagesInTimeOrder(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	flushes := func(every time.Duration) harness.Stream[int] {
		return bubble.Stage(in, func(ctx context.Context, _ <-chan int, out chan<- int) error {
			<-ctx.Done()
			for i := range 2 {
				time.Sleep(every)
				out <- i
			}
			return nil
		})
	}
	out := harness.Collect(harness.Map(harness.Union(flushes(3*time.Second), flushes(2*time.Second)),
		func(int) time.Duration { return h.Clock().Since(clock.At(0)) }))
	h.Cancel()
	expect(t, out, "2s@2s 3s@3s 4s@4s 6s@6s")
}

func TestOutputOfTheShutdownReachesWindows(t *testing.T) {
	for _, mode := range [][]harness.Option{nil, {harness.Batch()}, {harness.Parallelism(3)}} {
		out := harness.Run(t, []int{1, 2, 4}, func(in harness.Stream[int]) harness.Stream[int] {
			in = harness.Map(in, func(v int) int { return v })
			return sums(bubble.Stage(in, delay[int](2*time.Second)), window.Tumbling(5*time.Second))
		}, mode...)
		expect(t, out, "3@4.999s 4@9.999s")
	}
}

func TestBatchModeGetsOnlyTheFinalWatermark(t *testing.T) {
	h := harness.New(t, harness.Batch())
	in := harness.Source[int](h, "in")
	totals := harness.ReduceWindow(harness.All(bubble.Stage(in, delay[int](0))), window.Tumbling(time.Second), func(a, b int) int { return a + b })
	out := harness.Collect(totals)
	in.Send(1, 2)
	h.Advance(time.Minute)
	expect(t, out, "")
	if at := totals.Watermark(); !at.IsZero() {
		t.Errorf("the watermark is %v", at)
	}
	h.Finish()
	expect(t, out, "3@999ms")
}

func TestFinishDropsProcessingTimersThoughTimeRuns(t *testing.T) {
	h, in, out := start(t, delay[int](time.Minute))
	h.Clock().AfterFunc(time.Second, func() { t.Error("the timer fired") })
	in.Send(1)
	h.Finish()
	expect(t, out, "1@1m0s")
	if now := h.Clock().Now(); !now.Equal(clock.At(time.Minute)) {
		t.Errorf("the clock is at %v", now)
	}
}

func TestAStageMayUseTheHarnessClock(t *testing.T) {
	h := harness.New(t)
	c := h.Clock()
	out := harness.Collect(bubble.Stage(harness.Source[int](h, "in"), func(ctx context.Context, _ <-chan int, out chan<- string) error {
		ctx, cancel := c.WithTimeout(ctx, 2500*ms)
		defer cancel()
		ticker := c.NewTicker(time.Second)
		defer ticker.Stop()
		c.AfterFunc(1500*ms, func() { out <- "func" })
		for {
			select {
			case <-ticker.C:
				out <- c.Since(clock.At(0)).String()
			case <-ctx.Done():
				c.Sleep(time.Second)
				out <- c.Now().Format("05.0Z07")
				return nil
			}
		}
	}))
	h.Advance(time.Minute)
	expect(t, out, "1s@1s func@1.5s 2s@2s 03.5Z@3.5s")
}

func TestATimerMadeOutsideIsNotSetFromAStaleTime(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		var timer *clock.Timer
		h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error {
			time.Sleep(time.Minute)
			timer.Reset(time.Second)
			return nil
		})
		timer = h.Clock().AfterFunc(time.Hour, func() {})
		h.Advance(2 * time.Minute)
	}), "a timer that Clock made outside the bubble was reset inside it")
}

func TestClockStart(t *testing.T) {
	noon := time.Date(2031, 5, 6, 12, 0, 0, 0, time.UTC)
	h, in, out := start(t, func(_ context.Context, in <-chan int, out chan<- time.Time) error {
		time.Sleep(time.Duration(<-in) * time.Second)
		out <- time.Now()
		return nil
	}, harness.ClockStart(noon))
	in.Send(3)
	h.Advance(time.Minute)
	want := noon.Add(3 * time.Second)
	if got := out.Records(); len(got) != 1 || !got[0].Value.Equal(want) || !got[0].Time.Equal(want) {
		t.Errorf("got %v, want one at %v", got, want)
	}
}

func TestTimesThatABubbleCannotHave(t *testing.T) {
	for _, year := range []int{1999, 2262} {
		contains(t, failure(t, func(t harness.TB) {
			start(t, delay[int](0), harness.ClockStart(time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC)))
		}), "from the year 2000 to 2261", fmt.Sprint(year, "-06-01"))
	}
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, delay[int](0))
		h.Advance(270 * 365 * 24 * time.Hour)
	}), "harness: Advance: a bubble's time runs from the year 2000 to 2261")
}

func TestOperatorsAfterAStageRunOnTheTestsGoroutine(t *testing.T) {
	reached := false
	s := spy.Run(func(t *spy.T) {
		h := harness.New(t)
		in := harness.Source[int](h, "in")
		harness.ForEach(bubble.Stage(in, delay[int](time.Second)), func(v int) { t.Fatalf("saw %d", v) })
		in.Send(1, 2)
		h.Advance(time.Minute)
		reached = true
	})
	if reached || s.Failure() != "saw 1" {
		t.Errorf("the test went on: %v; it failed with %q", reached, s.Failure())
	}
}

func TestExplainSaysWhatMovesAStagesWatermark(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	harness.Collect(sums(bubble.Stage(in, delay[int](0)), window.Tumbling(time.Second)))
	in.Send(1)
	contains(t, h.Explain(), "is at -1ms", "a stage's watermark follows the clock")
}
