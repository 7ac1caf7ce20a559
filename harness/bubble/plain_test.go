package bubble_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/harness/window"
)

func TestTheRecordsOfOneSendComeBackToBack(t *testing.T) {
	for _, opts := range [][]harness.Option{nil, {harness.Picture(filepath.Join(t.TempDir(), "run.html"))}} {
		t.Run("", func(t *testing.T) {
			// It emits each record that is ready straight after another.
			_, in, out := start(t, func(_ context.Context, in <-chan int, out chan<- int) error {
				for range in {
					select {
					case v := <-in:
						out <- v
					default:
					}
				}
				return nil
			}, opts...)
			for v := range 200 {
				in.Send(v)
			}
			expectValues(t, out)
			if in.Send(make([]int, 200)...); out.Len() == 0 {
				t.Error("no record was ever ready behind another")
			}
		})
	}
}

func TestTheHarnessHidesNoRaceFromTheDetector(t *testing.T) {
	if !raceDetector {
		t.Skip("it needs -race")
	}
	if os.Getenv("CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "CHILD=1", "GORACE=halt_on_error=1")
		said, _ := child.CombinedOutput()
		contains(t, string(said), "DATA RACE", "plain_test.go")
		return
	}
	for range 20 {
		count := 0
		harness.Run(t, make([]int, 50), func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.Consumer(in, func(ctx context.Context, in <-chan int, write write) error {
				var workers sync.WaitGroup
				for range 4 {
					workers.Go(func() {
						for range in {
							count++
							_ = write(ctx, count)
						}
					})
				}
				workers.Wait()
				return nil
			})
		})
	}
}

func TestACallTakesACopy(t *testing.T) {
	reusing := func(in <-chan int, emit func([]int)) {
		buffer := []int{0}
		for buffer[0] = range in {
			emit(buffer)
		}
	}
	for _, shape := range []func(harness.Stream[int]) harness.Stream[[]int]{
		func(in harness.Stream[int]) harness.Stream[[]int] {
			return bubble.Consumer(in, func(ctx context.Context, in <-chan int, write func(context.Context, []int) error) error {
				reusing(in, func(v []int) { _ = write(ctx, v) })
				return nil
			})
		},
		func(in harness.Stream[int]) harness.Stream[[]int] {
			return bubble.Push(in, func(emit func([]int)) (func(int), func()) {
				buffer := []int{0}
				return func(v int) { buffer[0] = v; emit(buffer) }, func() {}
			})
		},
	} {
		expect(t, harness.Run(t, []int{1, 2}, shape), "[1]@0s [2]@0s")
	}
}

func TestARecordChangedAfterItsSendFails(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector may report it first")
	}
	contains(t, failure(t, func(t harness.TB) {
		_, in, out := start(t, func(_ context.Context, in <-chan int, out chan<- []int) error {
			buffer := []int{0}
			for buffer[0] = range in {
				out <- buffer
			}
			return nil
		})
		in.Send(1)
		in.Send(2)
		expect(t, out, "[1]@0s [2]@0s")
	}), "a record was changed after it was sent on a channel", "sent    []int{1}", "is now  []int{2}")
}

func TestChecksThatLookedAtNothing(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		_, in, _ := start(t, func(_ context.Context, in <-chan int, _ chan<- int) error { <-in; return nil })
		in.Send(1, 2, 3)
	}), "the end of the test", "it never took 2 records, starting with 2, because it had already returned")
	contains(t, failure(t, func(t harness.TB) {
		w := newWorker(t, writeThenAck)
		w.outlet.FailWrite(2, errBoom)
		w.in.Send(1)
	}), `FailWrite was to fail write 2 of its output "out", but there came only 1 write`)
}

func TestTwoFailuresAtOneInstantAreBothReported(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	bubble.Stage(in, failsAfterASecond)
	bubble.Stage(in, func(context.Context, <-chan int, chan<- int) error { time.Sleep(time.Second); panic("a real bug") }, harness.Name("second"))
	err := h.Try(func() { in.Send(1); h.Advance(time.Second) })
	if !errors.Is(err, errBoom) {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), `stage "second"`, "a real bug")
}

func TestEventTimesLostInAStage(t *testing.T) {
	test := func(t harness.TB, stamp func(harness.Stream[int]) harness.Stream[int]) {
		h := harness.New(t)
		in := harness.Source[int](h, "in")
		out := harness.Collect(sums(stamp(bubble.Stage(in, delay[int](0), harness.Name("relay"))), window.Tumbling(5*time.Second)))
		in.SendAt(clock.At(time.Second), 1)
		in.SendAt(clock.At(7*time.Second), 7)
		h.Finish()
		expectValues(t, out, 1, 7)
	}
	contains(t, failure(t, func(t harness.TB) {
		test(t, func(s harness.Stream[int]) harness.Stream[int] {
			return harness.Filter(s, func(int) bool { return true })
		})
	}), `stage "relay" before it has replaced the records' event times`, "WithWatermarks")
	test(t, func(s harness.Stream[int]) harness.Stream[int] {
		return harness.WithWatermarks(s, func(v int) time.Time { return clock.At(time.Duration(v) * time.Second) }, 0)
	})

	// Times that came from the clock are no loss.
	expectValues(t, harness.Run(t, []int{1, 2}, func(in harness.Stream[int]) harness.Stream[int] {
		for range 2 {
			in = sums(bubble.Stage(in, delay[int](0)), window.Tumbling(5*time.Second))
		}
		return in
	}), 3)
}

func TestDeafShapesCanHaveAContext(t *testing.T) {
	var ended int
	await := func(ctx context.Context) {
		go func() {
			<-ctx.Done()
			ended++
		}()
	}
	for _, shape := range []func(harness.Stream[int]) harness.Stream[int]{
		func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.PipeContext(in, func(ctx context.Context, in <-chan int) <-chan int { await(ctx); return in })
		},
		func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.PushContext(in, func(ctx context.Context, emit func(int)) (func(int), func()) { await(ctx); return emit, func() {} })
		},
		func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.SeqContext(in, func(ctx context.Context, in iter.Seq[int]) iter.Seq[int] { await(ctx); return in })
		},
	} {
		expectValues(t, harness.Run(t, []int{1, 2}, shape), 1, 2)
	}
	if ended != 3 {
		t.Errorf("%d contexts ended", ended)
	}
}

func poolWorker() { select {} }

func TestIgnoreLeakExcusesOnlyWhatItNames(t *testing.T) {
	text := failure(t, func(t harness.TB) {
		h := harness.New(t)
		bubble.IgnoreLeak(h, "bubble_test.poolWorker")
		bubble.Do(h, func() {
			go poolWorker()
			go func() { select {} }()
		})
	})
	contains(t, text, "1 goroutine leaked", "TestIgnoreLeakExcusesOnlyWhatItNames")
}

func TestALimiterThatHasReadTheRealClock(t *testing.T) {
	next := time.Now()
	limited := func(t harness.TB, opts ...harness.Option) {
		h, in, _ := start(t, func(_ context.Context, in <-chan int, _ chan<- int) error {
			for range in {
				time.Sleep(time.Until(next))
			}
			return nil
		}, opts...)
		in.Send(1, 2)
		h.Finish()
	}
	contains(t, failure(t, func(t harness.TB) { limited(t) }), "never took 1 record", "harness.ClockStart(time.Now())")
	limited(t, harness.ClockStart(time.Now()))
}

type limiter struct{ next time.Time }

func (l limiter) wait() { <-time.After(time.Until(l.next)) }

func TestOnlyAHangThatMayBeForTheRealClockGetsAHint(t *testing.T) {
	hangIn := func(wait func()) string {
		return failure(t, func(t harness.TB) {
			h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error { wait(); return nil })
			h.Finish()
		})
	}
	contains(t, hangIn(limiter{time.Now()}.wait), "ClockStart")
	if text := hangIn(func() { <-make(chan int) }); strings.Contains(text, "ClockStart") {
		t.Errorf("a wait for a channel is put down to the clock:\n%s", text)
	}
}

func TestExecuteFinishesAServiceThatNeedsNoStep(t *testing.T) {
	var got []int
	err := harness.Execute(func(h *harness.Harness) {
		s := bubble.NewService(h, "poller")
		out := bubble.Out[int](s, "out")
		s.Run(func(ctx context.Context, p *bubble.Instance) error {
			<-ctx.Done()
			out.Chan(p) <- 1
			return nil
		})
		harness.ForEach(out, func(v int) { got = append(got, v) })
	})
	if err != nil || len(got) != 1 {
		t.Errorf("got %v and the error %v, want one record", got, err)
	}
	err = harness.Execute(func(h *harness.Harness) { bubble.Stage(harness.Source[int](h, "in"), delay[int](0)) })
	contains(t, fmt.Sprint(err), "got no step")
}
