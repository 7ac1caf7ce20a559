package bubble_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
)

func TestAPauseReachesTheStage(t *testing.T) {
	eachShape(t, func(t *testing.T, h *harness.Harness, in *harness.Input[int], s harness.Stream[int]) {
		out, output := harness.Collect(s), bubble.OutputOf(s)
		in.Send(1, 2, 3, 4)
		h.Advance(time.Second)
		output.Pause()
		h.Advance(9 * time.Second)
		expect(t, out, "2@1s")
		contains(t, h.Explain(), "has 2 records waiting that it has not taken, starting with 3", "has its output paused")
		output.Resume()
		expect(t, out, "4@10s")
		h.Finish()
		expect(t, out, "6@11s 8@12s 0@12s")
	})
}

func TestFinishRefusesAPausedStage(t *testing.T) {
	for _, shape := range shapes {
		contains(t, failure(t, func(t harness.TB) {
			h := harness.New(t)
			bubble.OutputOf(shape(harness.Elements(h, 1))).Pause()
			h.Finish()
		}), "its output is paused", "call Resume")
	}
}

func TestATestMayEndWhilePaused(t *testing.T) {
	eachShape(t, func(t *testing.T, h *harness.Harness, in *harness.Input[int], s harness.Stream[int]) {
		out := harness.Collect(s)
		bubble.OutputOf(s).Pause()
		in.Send(1)
		h.Advance(time.Minute)
		expect(t, out, "")
	})
}

func TestASlowOutput(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	s := bubble.Stage(in, delay[int](0))
	out := harness.Collect(s)
	bubble.OutputOf(s).Slow(time.Second)
	in.Send(1, 2, 3)
	contains(t, h.Explain(), "has 1 record waiting", "each write takes 1s")
	h.Finish()
	expect(t, out, "1@1s 2@2s 3@3s")
}

func TestSlowWritesTakeTurns(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	s := bubble.Push(in, func(emit func(int)) (func(int), func()) {
		return func(v int) { go emit(v) }, func() {}
	})
	out := harness.Collect(s)
	bubble.OutputOf(s).Slow(time.Second)
	for v := range 3 {
		in.Send(v + 1)
	}
	h.Finish()
	expect(t, out, "1@1s 2@2s 3@3s")
}

// retrying gives each write two seconds, and tries again a second after an error.
func retrying(ctx context.Context, in <-chan int, write func(context.Context, int) error) error {
	try := func(v int) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return write(ctx, v)
	}
	for v := range in {
		for try(v) != nil && ctx.Err() == nil {
			time.Sleep(time.Second)
		}
	}
	return nil
}

func TestAConsumerHearsOfFailedWrites(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	s := bubble.Consumer(in, retrying)
	out, output := harness.Collect(s), bubble.OutputOf(s)

	in.Send(1)
	output.FailWrite(2, errBoom)
	output.FailWrite(3, errBoom)
	in.Send(2, 3, 4)
	h.Advance(10 * time.Second)
	expect(t, out, "1@0s 2@0s 3@2s 4@2s")

	for _, fault := range []func(){output.Pause, func() { output.Slow(time.Minute) }} {
		fault()
		in.Send(5)
		h.Advance(2500 * ms) // the write has timed out
		output.Resume()
		output.Slow(0)
		expect(t, out, "")
		h.Advance(7500 * ms)
		expectValues(t, out, 5)
		out.Take()
	}
}

func TestAFailedWriteFailsCodeThatCannotHearOfIt(t *testing.T) {
	for _, name := range []string{"Stage", "Pipe", "Push", "Seq"} {
		h := harness.New(t)
		s := shapes[name](harness.Elements(h, 1, 2, 3))
		out := harness.Collect(s)
		bubble.OutputOf(s).FailWrite(2, errBoom)
		err := h.Try(h.Finish)
		if !errors.Is(err, errBoom) {
			t.Fatalf("%s: got %v", name, err)
		}
		contains(t, err.Error(), "writing 4: boom")
		expect(t, out, "2@1s")
	}
}

func TestPausingAStageThatWaitsAddsNoRecordAndLosesNone(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	stage := bubble.Stage(in, func(ctx context.Context, in <-chan int, out chan<- int) error {
		defer close(out)
		return delay[int](0)(ctx, in, out)
	})
	out, output := harness.Collect(stage), bubble.OutputOf(stage)
	in.Send(0)
	output.Resume()
	output.Pause()
	in.Send(0)
	expect(t, out, "0@0s")
	output.Slow(time.Second)
	in.Close()
	output.Resume()
	output.Pause() // during a slow write, with the channel closed
	output.Resume()
	h.Finish()
	expect(t, out, "0@1s")
}
