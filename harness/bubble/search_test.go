package bubble_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
)

func TestFaultsOutlastAFewRetries(t *testing.T) {
	got := explored(func(t harness.TB) {
		w := newWorker(t, func(ctx context.Context, m message, write write) error {
			for range 5 {
				if write(ctx, m.Value) == nil {
					break
				}
			}
			return m.Ack()
		})
		const records = 30
		for i := range records {
			w.in.Send(i)
		}
		w.h.Finish()
		written := map[int]bool{}
		for _, v := range w.out.Values() {
			written[v] = true
		}
		if len(written) < records {
			t.Errorf("a record is lost")
		}
	}, harness.Faults(), harness.Budget(5000))
	contains(t, got.Failure(), "a record is lost")
}

func TestRestartsCancelBetweenALookAtTheContextAndAWrite(t *testing.T) {
	var refused atomic.Bool
	harness.Explore(t, func(t harness.TB) {
		w := newWorker(t, func(ctx context.Context, m message, write write) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := write(ctx, m.Value); err != nil {
				refused.Store(true)
				return err
			}
			return m.Ack()
		})
		w.in.Send(1, 2)
		w.h.Finish()
	}, harness.Restarts(), harness.Budget(300))
	if !refused.Load() {
		t.Error("no write was cancelled")
	}
}

func TestDoSeesTheStepsThatExploreHolds(t *testing.T) {
	harness.Explore(t, func(t harness.TB) {
		h, total, seen := harness.New(t), 0, 0
		bookkeeper(h, func(n int) { total += n }, func(m message, _ error) error { return m.Ack() }).Send(5)
		if bubble.Do(h, func() { seen = total }); seen != 5 {
			t.Errorf("saw a total of %d, want 5", seen)
		}
	}, harness.Budget(20))
}

// The race detector sees most in a plain run, in which nothing of the search's orders goroutines.
func TestExploreRunsTheBodyAsAPlainTestAgainAndAgain(t *testing.T) {
	plain := 0
	harness.Explore(t, func(t harness.TB) {
		h := harness.New(t)
		in, delivered := harness.Source[int](h, "in"), false
		harness.ForEach(in, func(int) { delivered = true })
		harness.Collect(bubble.Stage(in, delay[int](0)))
		if in.Send(1); delivered {
			plain++
		}
		h.Finish()
	}, harness.Budget(40))
	if plain < 3 {
		t.Errorf("%d of 40 runs were plain, want 3 or more", plain)
	}
}

func TestADelayedWriteReturnsAtItsDeadline(t *testing.T) {
	const timeout = 7 * ms
	var missed, onTime atomic.Int64
	harness.Explore(t, func(t harness.TB) {
		w := newWorker(t, func(ctx context.Context, m message, write write) error {
			began := time.Now()
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			if errors.Is(write(ctx, m.Value), context.DeadlineExceeded) {
				if missed.Add(1); time.Since(began) == timeout {
					onTime.Add(1)
				}
			}
			return m.Ack()
		})
		w.in.Send(1, 2, 3)
		w.h.Finish()
	}, harness.Delays(), harness.Budget(400))
	// Explore holds a few up again once they have failed.
	if 2*onTime.Load() <= missed.Load() {
		t.Errorf("%d of %d failed writes returned at their deadline", onTime.Load(), missed.Load())
	}
}

func TestAStoryTellsOfADelayAndOfARedelivery(t *testing.T) {
	got := explored(func(t harness.TB) {
		var tried, slow atomic.Bool
		w := newWorker(t, func(_ context.Context, m message, _ write) error {
			if !tried.Swap(true) {
				return m.Nack()
			}
			began := time.Now()
			defer func() { slow.Store(time.Since(began) > 0) }()
			return m.Ack()
		})
		w.in.Send(1)
		if w.h.Finish(); slow.Load() {
			t.Errorf("the ack took time")
		}
	}, harness.Delays())
	contains(t, got.Failure(), "the ack took time", "is held up for", "takes 1 again")
}

func TestRestartsAlsoComeBetweenTwoEffects(t *testing.T) {
	var interrupted atomic.Bool
	harness.Explore(t, func(t harness.TB) {
		w := newWorker(t, func(ctx context.Context, m message, _ write) error {
			began := time.Now()
			select {
			case <-time.After(5 * time.Second):
				return m.Ack()
			case <-ctx.Done():
				if time.Since(began) > 0 {
					interrupted.Store(true)
				}
				return ctx.Err()
			}
		})
		w.in.Send(1, 2)
		w.h.Finish()
	}, harness.Restarts(), harness.Budget(400))
	if !interrupted.Load() {
		t.Error("no cancellation came during the wait")
	}
}

// stopping runs a relay that calls onStop when it is cancelled, as a service or as a stage.
func stopping(stage bool, onStop func(ctx context.Context) error) func(t harness.TB) {
	relay := func(ctx context.Context, in <-chan int, out chan<- int) error {
		if each(ctx, in, func(v int) error { out <- v; return nil }) != nil {
			return onStop(ctx)
		}
		return nil
	}
	return func(t harness.TB) {
		h := harness.New(t)
		source := harness.Elements(h, 1, 2)
		if stage {
			bubble.Stage(source, relay)
		} else {
			s := bubble.NewService(h, "relay")
			in, out := bubble.In(s, source), bubble.Out[int](s, "out")
			s.Run(func(ctx context.Context, p *bubble.Instance) error { return relay(ctx, in.Chan(p), out.Chan(p)) })
		}
		h.Finish()
	}
}

func TestAnInstanceThatExploreCancelsMayReturnAnErrorButNotLeak(t *testing.T) {
	for _, stage := range []bool{false, true} {
		leaking := stopping(stage, func(ctx context.Context) error { go poolWorker(); return ctx.Err() })
		contains(t, explored(leaking, allTrouble(1000)...).Failure(), "leaked", "is cancelled")
		harness.Explore(t, leaking, harness.Crashes(), harness.Budget(30))
		harness.Explore(t, stopping(stage, func(context.Context) error { return errBoom }), harness.Restarts(), harness.Budget(50))
	}
}

func TestAStopMayGiveUpOnAWriteThatExploreHoldsOrCutsShort(t *testing.T) {
	for name, handle := range map[string]func(context.Context, message, write) error{
		"cut short": func(ctx context.Context, m message, write write) error {
			if write(ctx, m.Value) != nil {
				return errBoom
			}
			return m.Ack()
		},
		"held": func(ctx context.Context, m message, write write) error {
			done := make(chan error) // its sender leaks if the drain is given up
			go func() { done <- writeThenAck(context.WithoutCancel(ctx), m, write) }()
			select {
			case err := <-done:
				return err
			case <-ctx.Done():
			}
			select {
			case err := <-done:
				return err
			case <-time.After(ms):
				return errBoom
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			harness.Explore(t, func(t harness.TB) {
				w := newWorker(t, handle)
				w.in.Send(1, 2)
				w.h.Finish()
			}, harness.Delays(), harness.Restarts(), harness.Budget(200))
		})
	}
}

func TestOnlyFaultsMissAGenerousDeadline(t *testing.T) {
	body := func(t harness.TB) {
		w := newWorker(t, func(ctx context.Context, m message, write write) error {
			ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			err := write(ctx, m.Value)
			if errors.Is(err, context.DeadlineExceeded) {
				err = nil // which loses the record
			}
			if err != nil {
				return err
			}
			return m.Ack()
		})
		w.in.Send(1, 2, 3)
		w.h.Finish()
		expectAll(t, w.out.Values(), 1, 2, 3)
	}
	harness.Explore(t, body, harness.Delays(), harness.Budget(400))
	contains(t, explored(body, harness.Delays(), harness.Faults(), harness.Budget(5000)).Failure(), "deadline exceeded")
}

func TestAReadFailsAServiceThatIgnoresExploresCancellation(t *testing.T) {
	body := func(pause bool) func(harness.TB) {
		return func(t harness.TB) {
			w := newWorker(t, func(ctx context.Context, m message, write write) error {
				if _ = writeThenAck(context.WithoutCancel(ctx), m, write); ctx.Err() != nil && !pause {
					select {}
				}
				return nil
			})
			if pause {
				w.outlet.Pause()
			}
			w.in.Send(1)
			w.h.Settle()
			w.outlet.Resume()
		}
	}
	contains(t, explored(body(false), harness.Restarts()).Failure(), "harness: Settle: ", "it has not returned, though its context was cancelled")
	// What holds it up here is the test's own pause.
	harness.Explore(t, body(true), harness.Restarts(), harness.Budget(100))
}

func TestExploreClosesTheInputOfCodeThatIgnoresItsContext(t *testing.T) {
	harness.Explore(t, func(t harness.TB) {
		h := harness.New(t)
		s, source := bubble.NewService(h, "deaf"), harness.Source[int](h, "in")
		in, out := bubble.In(s, source), bubble.Out[int](s, "out")
		s.Run(func(_ context.Context, p *bubble.Instance) error {
			last := 0
			for last = range in.Chan(p) {
				out.Chan(p) <- last
			}
			if last != 2 {
				return errors.New("the input was cut short")
			}
			return nil
		})
		got := harness.Collect(out)
		source.Send(1)
		h.Settle()
		source.Send(2)
		expectAll(t, got.Values(), 1, 2)
	}, harness.Restarts(), harness.Budget(100))
}

func TestAStopsLeakIsFoundBesideOneThatIsIgnored(t *testing.T) {
	contains(t, explored(func(t harness.TB) {
		h := harness.New(t)
		bubble.IgnoreLeak(h, "bubble_test.poolWorker")
		bubble.Stage(harness.Elements(h, 1, 2), func(ctx context.Context, in <-chan int, _ chan<- int) error {
			go poolWorker()
			if each(ctx, in, func(int) error { return nil }) != nil {
				go func() { select {} }()
			}
			return nil
		})
		h.Finish()
	}, harness.Restarts()).Failure(), "leaked", "is cancelled")
}

func TestCodeMayGiveUpOnAnEffectThatExploreStalls(t *testing.T) {
	harness.Explore(t, func(t harness.TB) {
		w := newWorker(t, func(ctx context.Context, m message, write write) error {
			began := time.Now()
			if err := writeThenAck(ctx, m, write); err != nil || time.Since(began) < 30*time.Second {
				return err
			}
			return errBoom
		})
		w.in.Send(1, 2)
		w.h.Finish()
	}, harness.Delays(), harness.Budget(300))
}

func TestAStallIsNoExcuseForADeadlock(t *testing.T) {
	contains(t, explored(func(t harness.TB) {
		var mu sync.Mutex
		w := newWorker(t, func(ctx context.Context, m message, write write) error {
			var group errgroup.Group // a goroutine that waits in a library, as a network client's may
			group.Go(func() error {
				began := time.Now()
				mu.Lock()
				err := writeThenAck(ctx, m, write)
				if time.Since(began) < 30*time.Second {
					mu.Unlock()
				}
				return err
			})
			return group.Wait()
		})
		w.in.Send(1, 2)
		w.h.Finish()
	}, harness.Delays(), harness.Budget(300)).Failure(), "sync.Mutex.Lock in ")
}
