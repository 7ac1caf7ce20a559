package bubble_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/testsink"
)

// worker is a service with one queue and one output.
type worker struct {
	*bubble.Service
	h      *harness.Harness
	in     *harness.Input[int]
	queue  bubble.Broker[int]
	outlet bubble.Outlet[int]
	out    *testsink.Sink[int]
}

type (
	message = bubble.Message[int]
	write   = func(context.Context, int) error
)

// newWorker runs handle on each message, until that returns an error or the context ends.
func newWorker(t harness.TB, handle func(ctx context.Context, m message, write write) error) worker {
	h := harness.New(t)
	w := worker{Service: bubble.NewService(h, "worker"), h: h, in: harness.Source[int](h, "in")}
	w.queue, w.outlet = bubble.Queue(w.Service, w.in), bubble.Out[int](w.Service, "out")
	w.out = harness.Collect(w.outlet)
	w.Run(func(ctx context.Context, p *bubble.Instance) error {
		return each(ctx, w.queue.Chan(p), func(m message) error { return handle(ctx, m, w.outlet.Writer(p)) })
	})
	return w
}

func each[T any](ctx context.Context, in <-chan T, f func(T) error) error {
	for {
		select {
		case v, open := <-in:
			if !open {
				return nil
			}
			if err := f(v); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func writeThenAck(ctx context.Context, m message, write write) error {
	if err := write(ctx, m.Value); err != nil {
		return err
	}
	return m.Ack()
}

// acksEven writes every message, and acks the even ones.
func acksEven(ctx context.Context, m message, write write) error {
	if m.Value%2 == 0 {
		return writeThenAck(ctx, m, write)
	}
	return write(ctx, m.Value)
}

func (w worker) expectUnacked(t harness.TB, want ...int) {
	t.Helper()
	if got := w.queue.Unacked(); !slices.Equal(got, want) {
		t.Errorf("the queue holds %v, want %v", got, want)
	}
}

func TestARestartBringsWhatWasNotAcked(t *testing.T) {
	for name, end := range map[string]func(*bubble.Service){"Kill": (*bubble.Service).Kill, "Stop": (*bubble.Service).Stop} {
		t.Run(name, func(t *testing.T) {
			w := newWorker(t, acksEven)
			w.in.Send(1, 2, 3)
			end(w.Service)
			w.in.Send(4)
			w.h.Advance(time.Second)
			w.expectUnacked(t, 1, 3, 4)
			contains(t, w.h.Explain(), "has been stopped or killed", "has taken 2 messages that it has not acked, starting with 1")
			w.Start()
			expect(t, w.out, "1@0s 2@0s 3@0s 1@1s 3@1s 4@1s")
			w.expectUnacked(t, 1, 3)
		})
	}
}

func TestCommitAcksAllBefore(t *testing.T) {
	w := newWorker(t, func(_ context.Context, m message, _ write) error {
		if m.Value == 3 {
			return m.Commit()
		}
		return nil
	})
	w.in.Send(1, 2, 3, 4)
	w.expectUnacked(t, 4)
}

func TestANackedMessageComesAgainOnceAndFirst(t *testing.T) {
	nacked := false
	w := newWorker(t, func(ctx context.Context, m message, write write) error {
		if time.Sleep(time.Second); m.Value == 2 && !nacked {
			nacked = true
			err := errors.Join(m.Nack(), m.Nack())
			time.Sleep(time.Second)
			return err
		}
		return writeThenAck(ctx, m, write)
	})
	w.in.Send(1, 2, 3)
	w.h.Finish()
	expect(t, w.out, "1@1s 2@4s 3@5s")
}

func TestNackingForEverFails(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		newWorker(t, func(_ context.Context, m message, _ write) error { return m.Nack() }).in.Send(1)
	}), "nacked messages over 20000 times without letting time pass")
}

func TestAckTimeout(t *testing.T) {
	w := newWorker(t, acksEven)
	w.queue.AckTimeout(25 * time.Minute)
	w.in.Send(1, 2)
	w.h.Finish() // a message that only comes back does not renew the grace
	expect(t, w.out, "1@0s 2@0s 1@25m0s 1@50m0s")
}

func TestFinishClosesAQueueOnceAllIsAckedOrAfterTheGrace(t *testing.T) {
	for record, want := range map[int]time.Duration{2: 0, 1: time.Hour} {
		w := newWorker(t, acksEven)
		w.in.Send(record)
		if w.h.Finish(); w.h.Clock().Since(clock.At(0)) != want {
			t.Errorf("with %d it finished at %v", record, w.h.Clock().Now())
		}
	}
}

func TestAReplayAddsNothingToAQueueTwice(t *testing.T) {
	w := newWorker(t, acksEven)
	w.in.Send(1, 2)
	w.h.Checkpoint()
	w.in.Send(3, 4, 4)
	w.h.Crash()
	w.h.Crash()
	w.in.Send(4)
	expectValues(t, w.out, 1, 2, 3, 4, 4, 1, 3, 1, 3, 4)
}

func TestInBringsEverythingAgainFromTheLastCheckpoint(t *testing.T) {
	h := harness.New(t)
	s, source := bubble.NewService(h, "copier"), harness.Source[[]int](h, "in")
	in, out := bubble.In(s, source), bubble.Out[int](s, "out")
	s.Run(func(ctx context.Context, p *bubble.Instance) error {
		return each(ctx, in.Chan(p), func(v []int) error {
			out.Chan(p) <- v[0]
			v[0] = 0 // the next instance must not see this
			return nil
		})
	})
	got := harness.Collect(out)
	source.Send([]int{1})
	s.Kill()
	s.Start()
	h.Checkpoint()
	source.Send([]int{2})
	s.Stop()
	s.Start()
	h.Finish()
	expectValues(t, got, 1, 1, 2, 2)
}

func TestAKillIsNotAShutdown(t *testing.T) {
	var errs []error
	tidiesUp := func(ctx context.Context, m message, write write) error {
		<-ctx.Done()
		time.Sleep(time.Second)
		errs = []error{write(context.WithoutCancel(ctx), m.Value), m.Ack()}
		if errs[0] != nil {
			go func() { select {} }()
			panic(errs[0])
		}
		return nil
	}
	w := newWorker(t, tidiesUp)
	w.in.Send(1)
	w.Kill()
	w.h.Advance(time.Second)
	if expect(t, w.out, ""); !errors.Is(errs[0], bubble.ErrKilled) || !errors.Is(errs[1], bubble.ErrKilled) {
		t.Errorf("the killed instance got %v", errs)
	}
	w.Start()
	w.Stop()
	expect(t, w.out, "1@2s")
	w.expectUnacked(t)
	w.h.Finish()
}

func TestAKillCutsASlowWriteShort(t *testing.T) {
	w := newWorker(t, func(ctx context.Context, m message, write write) error {
		return writeThenAck(context.WithoutCancel(ctx), m, write)
	})
	w.outlet.Slow(time.Second)
	w.in.Send(1)
	w.h.Advance(500 * ms)
	w.Kill()
	w.Start()
	w.h.Finish()
	if len(w.out.Values()) != 1 {
		t.Errorf("got %v", w.out.Values())
	}
}

func TestAKilledInstanceMayRetryForEver(t *testing.T) {
	w := newWorker(t, func(ctx context.Context, m message, _ write) error {
		<-ctx.Done()
		for m.Ack() != nil {
			runtime.Gosched()
		}
		return nil
	})
	w.in.Send(1)
	w.Kill()
	w.expectUnacked(t, 1)
}

func TestSeveralInputsOutputsAndServices(t *testing.T) {
	h := harness.New(t)
	second, first := bubble.NewService(h, "second"), bubble.NewService(h, "first") // declared against the flow
	sums, a, b := bubble.Out[int](second, "sums"), harness.Source[int](h, "a"), harness.Source[int](h, "b")
	out := harness.Collect(sums)
	small, large := bubble.Out[int](first, "small"), bubble.Out[int](first, "large")
	inputs := []bubble.Input[int]{bubble.In(first, a), bubble.In(first, b)}
	first.Run(func(_ context.Context, p *bubble.Instance) error {
		var readers sync.WaitGroup
		for i, to := range []bubble.Outlet[int]{small, large} {
			readers.Go(func() {
				for v := range inputs[i].Chan(p) {
					to.Chan(p) <- v
				}
			})
		}
		readers.Wait()
		return nil
	})
	both := bubble.In(second, harness.Union[int](small, harness.Map(large, func(v int) int { return 10 * v })))
	second.Run(func(ctx context.Context, p *bubble.Instance) error {
		sum := 0
		return each(ctx, both.Chan(p), func(v int) error { sum += v; return sums.Writer(p)(ctx, sum) })
	})

	bubble.OutputOf(large).Pause()
	b.Send(2)
	a.Send(1)
	contains(t, h.Explain(), `service "first" has its output "large" paused`)
	small.Slow(time.Second)
	a.Send(3)
	large.Resume()
	h.Finish()
	expect(t, out, "1@0s 21@0s 24@1s")
}

func TestFinishCancelsAServiceWithoutInputsAtOnce(t *testing.T) {
	h := harness.New(t)
	s := bubble.NewService(h, "poller")
	ticks := bubble.Out[int](s, "ticks")
	s.Run(func(ctx context.Context, p *bubble.Instance) error {
		defer func() { ticks.Chan(p) <- 0 }()
		return each(ctx, time.Tick(time.Second), func(at time.Time) error { return ticks.Writer(p)(ctx, at.Second()) })
	})
	out := harness.Collect(bubble.Stage(ticks, delay[int](0)))
	h.Advance(2500 * ms)
	h.Finish()
	expect(t, out, "1@1s 2@2s 0@2.5s")
}

func TestAFakeOutlivesCrashesAndKeepsFinishWaiting(t *testing.T) {
	test := func(t harness.TB) {
		h := harness.New(t)
		reader, fake := bubble.NewService(h, "reader"), bubble.NewFake(h, "table")
		source, read := harness.Source[int](h, "rows"), bubble.Out[int](reader, "read")
		rows, starts := bubble.In(fake, source), 0
		var table []int
		fake.Busy(func() bool { return len(table) > 0 })
		fake.Run(func(ctx context.Context, p *bubble.Instance) error {
			starts++
			err := each(ctx, rows.Chan(p), func(v int) error { return p.Effect("insert", func() { table = append(table, v) }) })
			<-ctx.Done()
			return err
		})
		reader.Run(func(ctx context.Context, p *bubble.Instance) error {
			return each(ctx, time.Tick(time.Minute), func(time.Time) error {
				var first []int
				if err := p.Effect("select", func() { first = slices.Clone(table[:min(len(table), 1)]) }); err != nil || len(first) == 0 {
					return err
				}
				if err := read.Writer(p)(ctx, first[0]); err != nil {
					return err
				}
				return p.Effect("delete", func() { table = table[1:] })
			})
		})
		out := harness.Collect(read)
		h.Checkpoint()
		source.Send(1, 2)
		h.Crash()
		h.Finish()
		if got := slices.Compact(out.Values()); !slices.Equal(got, []int{1, 2}) || starts != 1 {
			t.Errorf("got %v, and the fake started %d times", got, starts)
		}
	}
	test(t)
	harness.Explore(t, test, allTrouble(200)...)
}

func TestEffectsNeverOverlapButMayNest(t *testing.T) {
	h := harness.New(t)
	s, count := bubble.NewService(h, "counter"), 0
	s.Run(func(_ context.Context, p *bubble.Instance) error {
		var workers sync.WaitGroup
		for range 20 {
			workers.Go(func() {
				_ = p.Effect("outer", func() {
					seen := count
					time.Sleep(ms)
					_ = p.Effect("inner", func() { count = seen + 1 })
				})
			})
		}
		workers.Wait()
		return nil
	})
	if h.Advance(time.Second); count != 20 {
		t.Errorf("counted %d", count)
	}
}

func TestAServiceThatReturnsTakesItsGoroutinesWithIt(t *testing.T) {
	hasty := func(after time.Duration) func(context.Context, message, write) error {
		return func(ctx context.Context, m message, write write) error {
			go func() {
				<-ctx.Done()
				time.Sleep(after)
				_ = write(context.WithoutCancel(ctx), m.Value)
			}()
			return m.Ack()
		}
	}
	w := newWorker(t, hasty(0))
	w.in.Send(1)
	w.h.Finish()
	expect(t, w.out, "")
	contains(t, w.h.Explain(), `had returned when it wrote 1 to its output "out", so that is lost`)

	contains(t, failure(t, func(t harness.TB) {
		w := newWorker(t, hasty(time.Second))
		w.in.Send(1)
		w.h.Finish()
	}), "it emitted 1 at 1s, after it had returned")
}

func TestMistakesWithServices(t *testing.T) {
	idle := func(ctx context.Context, _ *bubble.Instance) error { <-ctx.Done(); return nil }
	for want, mistake := range map[string]func(t harness.TB, w worker){
		"it has no code; call Run":    func(_ harness.TB, w worker) { bubble.NewService(w.h, "empty") },
		"it has been called before":   func(_ harness.TB, w worker) { w.Run(idle) },
		"the function is nil":         func(_ harness.TB, w worker) { bubble.NewService(w.h, "nil").Run(nil) },
		"already has an output named": func(_ harness.TB, w worker) { bubble.Out[int](w.Service, "out") },
		"the service's own output": func(_ harness.TB, w worker) {
			bubble.In(w.Service, harness.Filter(w.outlet, func(int) bool { return true }))
		},
		"build the whole pipeline on": func(t harness.TB, w worker) { bubble.In(w.Service, harness.Elements(harness.New(t), 1)) },
		"has already started":         func(_ harness.TB, w worker) { w.h.Settle(); bubble.In(w.Service, w.in) },
		"pass more than zero":         func(_ harness.TB, w worker) { w.queue.AckTimeout(0) },
		"call Stop or Kill first":     func(_ harness.TB, w worker) { w.Start() },
		"call Start first":            func(_ harness.TB, w worker) { w.Kill(); w.Stop() },
		"its outputs have ended too":  func(_ harness.TB, w worker) { w.in.Close(); w.Start() },
		"the name is empty":           func(_ harness.TB, w worker) { bubble.IgnoreLeak(w.h, "") },
		"use it in that service's Run": func(_ harness.TB, w worker) {
			bubble.NewService(w.h, "other").Run(func(_ context.Context, p *bubble.Instance) error { w.queue.Chan(p); return nil })
		},
		"it has not returned, though it was cancelled": func(_ harness.TB, w worker) {
			deaf := bubble.NewService(w.h, "deaf")
			deaf.Run(func(context.Context, *bubble.Instance) error { select {} })
			deaf.Stop()
		},
	} {
		contains(t, failure(t, func(t harness.TB) {
			w := newWorker(t, writeThenAck)
			mistake(t, w)
			w.h.Finish()
		}), want)
	}
}

func TestACrashExcusesNoLeakOfAnInstanceThatHadStopped(t *testing.T) {
	contains(t, failure(t, func(t harness.TB) {
		w := newWorker(t, func(_ context.Context, m message, _ write) error {
			go poolWorker()
			return m.Ack()
		})
		w.h.Checkpoint()
		w.in.Send(1)
		w.Stop()
		w.Start()
		w.h.Crash()
		w.h.Finish()
	}), "1 goroutine leaked", "poolWorker")
}

func TestStopAndStartAServiceThatHasReturned(t *testing.T) {
	h, runs := harness.New(t), 0
	s := bubble.NewService(h, "once")
	bubble.In(s, harness.Source[int](h, "in"))
	out := bubble.Out[int](s, "out")
	s.Run(func(ctx context.Context, p *bubble.Instance) error { runs++; return out.Writer(p)(ctx, runs) })
	got := harness.Collect(out)
	s.Stop()
	s.Start()
	s.Start()
	expect(t, got, "1@0s 2@0s 3@0s")
}

func TestASlowWriteEndsWithItsContext(t *testing.T) {
	w := newWorker(t, func(ctx context.Context, m message, write write) error {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(m.Value)*time.Second)
		defer cancel()
		if err := write(ctx, m.Value); !errors.Is(err, context.DeadlineExceeded) {
			return errors.Join(err, m.Ack())
		}
		return nil
	})
	w.outlet.Slow(2 * time.Second)
	w.in.Send(1, 3)
	w.h.Advance(time.Minute)
	expect(t, w.out, "3@3s")
	w.expectUnacked(t, 1)
}

func TestAStoryAndAnExplanationSayWhichInput(t *testing.T) {
	report := explored(func(t harness.TB) {
		h := harness.New(t)
		s, right := bubble.NewService(h, "joiner"), harness.Source[int](h, "right")
		bubble.Queue(s, harness.Source[int](h, "left"))
		queue := bubble.Queue(s, right)
		s.Run(func(ctx context.Context, p *bubble.Instance) error {
			return each(ctx, queue.Chan(p), func(message) error { return nil })
		})
		right.Send(7)
		t.Errorf("%s", h.Explain())
	}).Failure()
	contains(t, report, `takes 7 from "right"`, `has taken 1 message from "right" that it has not acked`)
}

func TestAQueueSkipsWhatWasAckedInALongBacklog(t *testing.T) {
	const records = 1000
	w := newWorker(t, func(ctx context.Context, m message, write write) error {
		if m.Value%300 == 0 {
			return writeThenAck(ctx, m, write)
		}
		return write(ctx, m.Value)
	})
	var all, unacked []int
	for v := 1; v <= records; v++ {
		if all = append(all, v); v%300 != 0 {
			unacked = append(unacked, v)
		}
	}
	w.in.Send(all...)
	w.Kill()
	w.Start()
	expectValues(t, w.out, slices.Concat(all, unacked)...)
}
