package bubble_test

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/internal/spy"
)

func TestTheClockNeverOutrunsTheTimer(t *testing.T) {
	for i := range 50 {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			h, in, out := start(t, batches(10, time.Second))
			in.Send(i)
			h.Advance(time.Second)
			expect(t, out, "["+strconv.Itoa(i)+"]@1s")
		})
	}
}

// shapes holds one piece of code in each shape: it doubles records, taking a
// second for each, and emits 0 when its input ends.
var shapes = map[string]func(harness.Stream[int]) harness.Stream[int]{
	"Stage": func(in harness.Stream[int]) harness.Stream[int] {
		return bubble.Stage(in, func(ctx context.Context, in <-chan int, out chan<- int) error {
			defer close(out)
			doubleAll(in, func(v int) { out <- v })
			return ctx.Err()
		})
	},
	"Consumer": func(in harness.Stream[int]) harness.Stream[int] {
		return bubble.Consumer(in, func(ctx context.Context, in <-chan int, write func(context.Context, int) error) (err error) {
			doubleAll(in, func(v int) { err = write(ctx, v) })
			return err
		})
	},
	"Pipe": func(in harness.Stream[int]) harness.Stream[int] {
		return bubble.Pipe(in, func(in <-chan int) <-chan int {
			out := make(chan int)
			go func() {
				defer close(out)
				doubleAll(in, func(v int) { out <- v })
			}()
			return out
		})
	},
	"Push": func(in harness.Stream[int]) harness.Stream[int] {
		return bubble.Push(in, func(emit func(int)) (func(int), func()) {
			return func(v int) { emit(double(v)) }, func() { emit(0) }
		})
	},
	"Seq": func(in harness.Stream[int]) harness.Stream[int] {
		return bubble.Seq(in, func(in iter.Seq[int]) iter.Seq[int] {
			return func(yield func(int) bool) {
				for v := range in {
					if !yield(double(v)) {
						return
					}
				}
				yield(0)
			}
		})
	},
}

func double(v int) int {
	time.Sleep(time.Second)
	return 2 * v
}

func doubleAll(in <-chan int, emit func(int)) {
	for v := range in {
		emit(double(v))
	}
	emit(0)
}

func eachShape(t *testing.T, test func(t *testing.T, h *harness.Harness, in *harness.Input[int], s harness.Stream[int])) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			h := harness.New(t)
			in := harness.Source[int](h, "in")
			test(t, h, in, shape(in))
		})
	}
}

func TestInputWaitsInOrderAndFinishSeesItThrough(t *testing.T) {
	eachShape(t, func(t *testing.T, h *harness.Harness, in *harness.Input[int], s harness.Stream[int]) {
		out := harness.Collect(s)
		in.Send(1, 2, 3)
		h.Advance(time.Second - 1)
		expect(t, out, "")
		h.Advance(1)
		expect(t, out, "2@1s")
		h.Finish()
		expect(t, out, "4@2s 6@3s 0@3s")
	})
}

func TestCancelLosesWhatClosingTheInputWouldBringOut(t *testing.T) {
	eachShape(t, func(t *testing.T, h *harness.Harness, in *harness.Input[int], s harness.Stream[int]) {
		out := harness.Collect(s)
		in.Send(1, 2)
		h.Cancel()
		expect(t, out, "")
	})
}

func TestATestMayEndWithoutFinish(t *testing.T) {
	for name, shape := range shapes {
		var seen []int
		s := spy.Run(func(t *spy.T) {
			in := harness.Source[int](harness.New(t), "in")
			harness.ForEach(shape(in), func(v int) { seen = append(seen, v) })
			in.Send(1, 2)
		})
		if s.Failed() || seen != nil {
			t.Errorf("%s: saw %v after the test, and failed with %q", name, seen, s.Failure())
		}
	}
}

func TestClosingAnInputDoesNotMoveTheClock(t *testing.T) {
	h := harness.New(t)
	out := harness.Collect(shapes["Pipe"](harness.Elements(h, 1, 2)))
	expect(t, out, "")
	h.Advance(time.Minute)
	expect(t, out, "2@1s 4@2s 0@2s")
}

func TestRunSeesAStageOut(t *testing.T) {
	expect(t, harness.Run(t, []int{1, 2}, shapes["Seq"]), "2@1s 4@2s 0@2s")
}

func TestTheLastBatch(t *testing.T) {
	// This one flushes on cancellation, slowly, but not when its input closes.
	forgetful := func(ctx context.Context, in <-chan int, out chan<- []int) error {
		var batch []int
		for {
			select {
			case v, ok := <-in:
				if !ok {
					return nil
				}
				batch = append(batch, v)
			case <-ctx.Done():
				time.Sleep(time.Second)
				out <- batch
				return ctx.Err()
			}
		}
	}
	for _, row := range []struct {
		why  string
		run  code[int, []int]
		stop func(*harness.Harness)
		want string
	}{
		{"flushed when the input closes", batches(10, time.Second), (*harness.Harness).Finish, "[1 2 3]@0s"},
		{"lost on cancellation", batches(10, time.Second), (*harness.Harness).Cancel, ""},
		{"lost when the input closes", forgetful, (*harness.Harness).Finish, ""},
		{"flushed on cancellation", forgetful, (*harness.Harness).Cancel, "[1 2 3]@1s"},
	} {
		t.Run(row.why, func(t *testing.T) {
			h, in, out := start(t, row.run)
			in.Send(1, 2, 3)
			row.stop(h)
			expect(t, out, row.want)
			if lost := strings.Contains(h.Explain(), `stage "subject" took 3 records and gave none`); lost != (row.want == "") {
				t.Errorf("Explain says %q", h.Explain())
			}
		})
	}
}

func TestFinishCancelsOnlyAfterTheGrace(t *testing.T) {
	h, in, out := start(t, func(ctx context.Context, in <-chan int, out chan<- int) error {
		v := <-in
		<-ctx.Done()
		out <- v
		return ctx.Err()
	})
	bubble.SetGrace(h, 5*time.Minute)
	in.Send(7)
	h.Advance(time.Hour)
	h.Finish()
	expect(t, out, "7@1h5m0s")
	contains(t, h.Explain(), "had not returned 5m0s after its input ended, so Finish cancelled it")
}

func TestTakingInputRenewsTheGrace(t *testing.T) {
	h, in, out := start(t, delay[int](50*time.Minute))
	in.Send(1, 2, 3)
	h.Finish()
	expect(t, out, "1@50m0s 2@1h40m0s 3@2h30m0s")
}

func TestWorkingOffAQueueRenewsTheGrace(t *testing.T) {
	limiter := func(ctx context.Context, in <-chan int, out chan<- int) error {
		for v := range buffered(in) {
			select {
			case <-time.After(50 * time.Minute):
				out <- v
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	}
	h, in, out := start(t, limiter)
	in.Send(1, 2, 3)
	h.Finish()
	expect(t, out, "1@50m0s 2@1h40m0s 3@2h30m0s")

	// Nor is it a leak, in code that can only stop by working it off.
	h, in, _ = start(t, func(ctx context.Context, in <-chan int, out chan<- int) error {
		return limiter(context.WithoutCancel(ctx), in, out)
	})
	in.Send(1, 2, 3, 4, 5, 6)
	h.Cancel()
}

func buffered(in <-chan int) <-chan int {
	queue := make(chan int, 10)
	go func() {
		defer close(queue)
		for v := range in {
			queue <- v
		}
	}()
	return queue
}

func TestAHeartbeatDoesNotRenewTheGraceForEver(t *testing.T) {
	h, in, out := start(t, func(ctx context.Context, in <-chan int, out chan<- int) error {
		for v := <-in; ; out <- v {
			select {
			case <-time.After(40 * time.Minute):
			case <-ctx.Done():
				return nil
			}
		}
	})
	in.Send(7)
	h.Finish()
	expect(t, out, "7@40m0s 7@1h20m0s")
}

func TestPushWithoutStopGetsTheGrace(t *testing.T) {
	expect(t, harness.Run(t, []int{1}, func(in harness.Stream[int]) harness.Stream[int] {
		return bubble.Push(in, func(emit func(int)) (func(int), func()) {
			return func(v int) { time.AfterFunc(time.Minute, func() { emit(v) }) }, nil
		})
	}), "1@1m0s")
}

func TestAChainOfDelaysIsAQueue(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		h := harness.New(t)
		in := harness.Source[int](h, "in")
		var s harness.Stream[int] = in
		costs := make([]time.Duration, 1+random.IntN(4))
		for i := range costs {
			costs[i] = time.Duration(random.IntN(3000)) * time.Microsecond
			s = bubble.Stage(s, delay[int](costs[i]))
		}
		out := harness.Collect(s)

		var want []string
		var now time.Duration
		free := slices.Repeat([]time.Duration{0}, len(costs))
		for v := range 30 {
			at := now
			for i, cost := range costs {
				at = max(at, free[i]) + cost
				free[i] = at
			}
			want = append(want, strconv.Itoa(v)+"@"+at.String())
			in.Send(v)
			gap := time.Duration(random.IntN(3000)) * time.Microsecond
			h.Advance(gap)
			now += gap
		}
		h.Finish()
		expect(t, out, strings.Join(want, " "))
	}
}
