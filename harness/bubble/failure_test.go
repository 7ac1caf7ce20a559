package bubble_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/internal/spy"
)

var errBoom = errors.New("boom")

func failsAfterASecond(_ context.Context, in <-chan int, out chan<- int) error {
	out <- <-in
	time.Sleep(time.Second)
	return errBoom
}

func TestAnErrorFailsTheStepThatCausesIt(t *testing.T) {
	var line string
	s := spy.Run(func(t *spy.T) {
		h, in, _ := start(t, failsAfterASecond)
		in.Send(7)
		line = nextLine()
		h.Advance(time.Minute)
	})
	if want := `harness: Advance: stage "subject", after record 7: boom`; s.Failure() != want || s.Lines[0] != line {
		t.Errorf("got %q at %v, want %q at %s", s.Failure(), s.Lines, want, line)
	}
}

func TestTryReturnsAnError(t *testing.T) {
	h, in, out := start(t, failsAfterASecond)
	if err := h.Try(func() { in.Send(7, 8); h.Finish() }); !errors.Is(err, errBoom) {
		t.Errorf("got %v", err)
	}
	expect(t, out, "7@0s")
	h.Cancel()
}

func TestAPanicNamesItsLine(t *testing.T) {
	var stage, line string
	contains(t, failure(t, func(t harness.TB) {
		in := harness.Source[int](harness.New(t), "in")
		stage = nextLine()
		bubble.Push(in, func(func(int)) (func(int), func()) {
			return func(v int) {
				line = nextLine()
				panic(fmt.Sprint("bad ", v))
			}, nil
		})
		in.Send(3)
	}), "harness: Send: push ("+stage+"), after record 3: panic: bad 3", line)
}

func TestWhatAPanicLeavesIsNoLeak(t *testing.T) {
	h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error {
		go func() { select {} }()
		panic(errBoom)
	})
	if err := h.Try(h.Finish); !errors.Is(err, errBoom) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicExcusesNoLeakAfterTheRestart(t *testing.T) {
	var line string
	contains(t, failure(t, func(t harness.TB) {
		first := true
		h, in, _ := start(t, func(_ context.Context, in <-chan int, _ chan<- int) error {
			if <-in; first {
				first = false
				go func() { select {} }()
				panic(errBoom)
			}
			line = nextLine()
			go func() { select {} }()
			return nil
		})
		h.Checkpoint()
		_ = h.Try(func() { in.Send(1) })
		h.Crash()
		h.Finish()
	}), "harness: Finish: 1 goroutine leaked", line)
}

func TestErrorsOfShuttingDown(t *testing.T) {
	onCancel := func(ctx context.Context, _ <-chan int, _ chan<- int) error {
		<-ctx.Done()
		return errBoom
	}
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, onCancel)
		h.Cancel()
	}), "harness: Cancel: ", "boom")
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, onCancel)
		h.Advance(0)
	}), "harness: the end of the test: ", "boom")
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error { return context.Canceled })
		h.Finish()
	}), "context canceled")
}

func TestAnErrorJoinedToTheCancellation(t *testing.T) {
	for _, flush := range []error{nil, fmt.Errorf("flushing: %w", context.Canceled), errBoom} {
		h, _, _ := start(t, func(ctx context.Context, _ <-chan int, _ chan<- int) error {
			<-ctx.Done()
			return fmt.Errorf("stopping: %w", errors.Join(ctx.Err(), flush))
		})
		if err := h.Try(h.Cancel); (err != nil) != errors.Is(flush, errBoom) {
			t.Errorf("with %v from the flush, got %v", flush, err)
		}
	}
}

func TestAGoroutineThatExits(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error { runtime.Goexit(); return nil })
		h.Finish()
	}), "exited without returning")
}

func TestALeakNamesItsLine(t *testing.T) {
	for name, stop := range map[string]func(*harness.Harness){
		"Finish": (*harness.Harness).Finish, "Cancel": (*harness.Harness).Cancel, "the end of the test": (*harness.Harness).Settle,
	} {
		var line string
		text := failure(t, func(t harness.TB) {
			h, in, _ := start(t, func(_ context.Context, in <-chan int, _ chan<- int) error {
				never := make(chan int)
				for range in {
					line = nextLine()
					go func() { <-never }()
				}
				return nil
			})
			in.Send(1, 2)
			stop(h)
		})
		contains(t, text, "harness: "+name+": 2 goroutines leaked", "chan receive in ", "("+line+"), started at "+line+" (2 goroutines)")
		if varies := regexp.MustCompile(`0x|goroutine \d|bubble \d`).FindString(text); varies != "" {
			t.Errorf("the message holds %q", varies)
		}
	}
}

func TestALeakedTickerLoop(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error {
			go func() {
				for range time.Tick(time.Minute) {
				}
			}()
			return nil
		})
		h.Finish()
	}), "1 goroutine leaked")
}

func TestASlowExitIsNoLeak(t *testing.T) {
	var exited atomic.Bool
	h, _, _ := start(t, func(ctx context.Context, _ <-chan int, _ chan<- int) error {
		go func() {
			<-ctx.Done()
			time.Sleep(59 * time.Minute)
			exited.Store(true)
		}()
		return nil
	})
	if h.Finish(); !exited.Load() {
		t.Error("the goroutine is still there")
	}
}

func TestInputNeverTaken(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		h, in, _ := start(t, func(_ context.Context, in <-chan int, _ chan<- int) error { <-in; return nil })
		in.Send(1, 2, 3)
		h.Finish()
	}), `harness: Finish: stage "subject": it never took 2 records, starting with 2, because it had already returned`)

	var line, why string
	contains(t, failure(t, func(t harness.TB) {
		h, in, _ := start(t, func(ctx context.Context, _ <-chan int, _ chan<- int) error {
			line = nextLine()
			<-ctx.Done()
			return nil
		})
		in.Send(1)
		why = h.Explain()
		h.Finish()
	}), "it never took 1 record, starting with 1", line)
	contains(t, why, "has 1 record waiting that it has not taken, starting with 1")
}

func TestAStageThatNeverEnds(t *testing.T) {
	var line string
	contains(t, failure(t, func(t harness.TB) {
		h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error {
			line = nextLine()
			select {}
		})
		h.Finish()
	}), "it has not returned", line)
	contains(t, failure(t, func(t harness.TB) {
		harness.Run(t, nil, func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.Pipe(in, func(<-chan int) <-chan int { return make(chan int) })
		})
	}), "it has not closed its output")
}

func TestEmittingAfterStop(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		harness.Run(t, []int{5}, func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.Push(in, func(emit func(int)) (func(int), func()) {
				return func(v int) { time.AfterFunc(time.Second, func() { emit(v) }) }, func() {}
			})
		})
	}), "it emitted 5 at 1s, after it had stopped")
}

func TestOutputWithoutEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("it emits millions of records")
	}
	t.Parallel()
	contains(t, failure(t, func(t harness.TB) {
		harness.Run(t, nil, func(in harness.Stream[int]) harness.Stream[int] {
			return bubble.Push(in, func(emit func(int)) (func(int), func()) {
				for {
					emit(1)
				}
			})
		})
	}), "over 2000000 records without taking input or letting time pass")
}

// hang runs a stage that must trip the watchdog.
func hang(t *testing.T, run func()) string {
	t.Helper()
	return failure(t, func(t harness.TB) {
		h, _, _ := start(t, func(context.Context, <-chan int, chan<- int) error { run(); return nil })
		bubble.SetWatchdog(h, 100*ms)
		h.Advance(time.Minute)
	})
}

func TestHangs(t *testing.T) {
	t.Run("a channel made outside", func(t *testing.T) {
		t.Parallel()
		outside, line := make(chan int), make(chan string, 1)
		defer close(outside)
		text := hang(t, func() {
			line <- nextLine()
			<-outside
		})
		contains(t, text, "the bubble hangs", <-line, "made outside the bubble, as in BeforeEach", "bubble.Do")
	})
	t.Run("a mutex held by a sleeper", func(t *testing.T) {
		t.Parallel()
		line := make(chan string, 1)
		text := hang(t, func() {
			var mu sync.Mutex
			mu.Lock()
			time.AfterFunc(time.Second, mu.Unlock)
			line <- nextLine()
			mu.Lock()
			defer mu.Unlock()
		})
		contains(t, text, "sync.Mutex.Lock in ", <-line, "unlock before that wait")
	})
	t.Run("real I/O", func(t *testing.T) {
		t.Parallel()
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		defer w.Close()
		line := make(chan string, 1)
		text := hang(t, func() {
			line <- nextLine()
			_, _ = r.Read(make([]byte, 1))
		})
		contains(t, text, <-line, "real I/O")
	})
	t.Run("a loop that never blocks", func(t *testing.T) {
		t.Parallel()
		var stop atomic.Bool
		defer stop.Store(true)
		contains(t, hang(t, func() {
			for !stop.Load() {
				runtime.Gosched()
			}
		}), "never comes to rest", "running in ", "failure_test.go")
	})
}

func TestALoopOnAClosedInputIsStopped(t *testing.T) {
	for name, turn := range map[string]func(ctx context.Context, out chan<- int){
		"asking its context": func(ctx context.Context, _ chan<- int) { _ = ctx.Done() },
		"emitting":           func(_ context.Context, out chan<- int) { out <- 0 },
	} {
		t.Run(name, func(t *testing.T) {
			var turns atomic.Int64
			contains(t, failure(t, func(t harness.TB) {
				h, _, _ := start(t, func(ctx context.Context, in <-chan int, out chan<- int) error {
					for {
						for range 500 {
							<-in
						}
						turns.Add(1)
						turn(ctx, out)
					}
				})
				bubble.SetWatchdog(h, 20*ms)
				h.Finish()
			}), "never comes to rest")
			before := turns.Load()
			time.Sleep(50 * ms)
			if more := turns.Load() - before; more > 2 {
				t.Errorf("it went round %d more times", more)
			}
		})
	}
}

func TestALongHonestAdvanceIsNoHang(t *testing.T) {
	t.Parallel()
	// Each tick waits for real time outside the bubble, as on a very slow machine.
	work, done := make(chan bool), make(chan bool)
	defer close(work)
	go func() {
		for range work {
			time.Sleep(5 * ms)
			done <- true
		}
	}()
	h, _, out := start(t, func(_ context.Context, _ <-chan int, out chan<- int) error {
		for range 400 {
			time.Sleep(time.Second)
			work <- true
			<-done
		}
		out <- 1
		return nil
	})
	bubble.SetWatchdog(h, 400*ms)
	h.Advance(1000 * time.Hour)
	expect(t, out, "1@6m40s")
}

func TestMistakes(t *testing.T) {
	for want, mistake := range map[string]func(h *harness.Harness, in *harness.Input[int]){
		"the function is nil": func(_ *harness.Harness, in *harness.Input[int]) { bubble.Stage[int, int](in, nil) },
		"the pipeline has already started": func(_ *harness.Harness, in *harness.Input[int]) {
			in.Send(1)
			bubble.Stage(in, delay[int](0))
		},
		"build returned a nil channel": func(_ *harness.Harness, in *harness.Input[int]) {
			bubble.Pipe(in, func(<-chan int) <-chan int { return nil })
		},
		"build returned a nil push": func(_ *harness.Harness, in *harness.Input[int]) {
			bubble.Push(in, func(func(int)) (func(int), func()) { return nil, nil })
		},
		"build returned a nil sequence": func(_ *harness.Harness, in *harness.Input[int]) {
			bubble.Seq(in, func(iter.Seq[int]) iter.Seq[int] { return nil })
		},
		"Send was called inside the bubble": func(h *harness.Harness, in *harness.Input[int]) {
			bubble.Do(h, func() { go in.Send(1) })
		},
		"emitted from outside the bubble": func(h *harness.Harness, in *harness.Input[int]) {
			var kept func(int)
			bubble.Push(in, func(emit func(int)) (func(int), func()) { kept = emit; return emit, func() {} })
			h.Settle()
			kept(1)
		},
		"the stream is not a stage's": func(_ *harness.Harness, in *harness.Input[int]) { bubble.OutputOf(in) },
		"a write cannot take -1s": func(_ *harness.Harness, in *harness.Input[int]) {
			bubble.OutputOf(shapes["Push"](in)).Slow(-time.Second)
		},
		"pass a number from 1": func(_ *harness.Harness, in *harness.Input[int]) {
			bubble.OutputOf(shapes["Push"](in)).FailWrite(0, errBoom)
		},
		"f is nil":                   func(h *harness.Harness, _ *harness.Input[int]) { bubble.Do(h, nil) },
		"pass zero or more":          func(h *harness.Harness, _ *harness.Input[int]) { bubble.SetGrace(h, -1) },
		"pass a millisecond or more": func(h *harness.Harness, _ *harness.Input[int]) { bubble.SetWatchdog(h, 0) },
		"the bubble ended when the pipeline stopped": func(h *harness.Harness, in *harness.Input[int]) {
			shapes["Push"](in)
			h.Finish()
			bubble.Do(h, func() {})
		},
	} {
		s := spy.Run(func(t *spy.T) {
			h := harness.New(t)
			mistake(h, harness.Source[int](h, "in"))
			h.Finish()
		})
		if contains(t, s.Failure(), want); len(s.Lines) == 1 {
			contains(t, s.Lines[0], "_test.go:")
		} else {
			t.Errorf("%s: failed at %v", want, s.Lines)
		}
	}
}

func TestBubblesDoNotNest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		contains(t, failure(t, func(t harness.TB) { start(t, delay[int](0)) }), "bubbles do not nest")
	})
}
