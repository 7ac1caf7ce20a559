package bubble_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
)

// printTimed prints each record with the clock's time.
func printTimed[T any](h *harness.Harness, s harness.Stream[T]) {
	harness.ForEach(s, func(v T) { fmt.Println(v, "at", h.Clock().Since(clock.At(0))) })
}

func ExampleStage() {
	throttle := func(_ context.Context, in <-chan string, out chan<- string) error {
		for v := range in {
			out <- v
			time.Sleep(time.Minute)
		}
		return nil
	}
	err := harness.Execute(func(h *harness.Harness) {
		printTimed(h, bubble.Stage(harness.Elements(h, "a", "b", "c"), throttle))
	})
	fmt.Println(err)
	// Output:
	// a at 0s
	// b at 1m0s
	// c at 2m0s
	// <nil>
}

func ExamplePush() {
	debounce := func(emit func(string)) (push func(string), stop func()) {
		timer := time.NewTimer(0)
		push = func(v string) {
			timer.Stop()
			timer = time.AfterFunc(time.Second, func() { emit(v) })
		}
		return push, func() { timer.Stop() }
	}
	err := harness.Execute(func(h *harness.Harness) {
		keys := harness.Source[string](h, "keys")
		printTimed(h, bubble.Push(keys, debounce))
		keys.Send("g")
		h.Advance(300 * time.Millisecond)
		keys.Send("go")
		h.Advance(time.Hour)
	})
	fmt.Println(err)
	// Output:
	// go at 1.3s
	// <nil>
}

func ExampleSeq() {
	gaps := func(in iter.Seq[string]) iter.Seq[time.Duration] {
		return func(yield func(time.Duration) bool) {
			last := time.Now()
			for range in {
				if !yield(time.Since(last)) {
					return
				}
				last = time.Now()
			}
		}
	}
	err := harness.Execute(func(h *harness.Harness) {
		pings := harness.Source[string](h, "pings")
		printTimed(h, bubble.Seq(pings, gaps))
		for _, wait := range []time.Duration{time.Second, time.Minute} {
			h.Advance(wait)
			pings.Send("ping")
		}
	})
	fmt.Println(err)
	// Output:
	// 1s at 1s
	// 1m0s at 1m1s
	// <nil>
}

func ExampleOutput_FailWrite() {
	retry := func(ctx context.Context, in <-chan string, write func(context.Context, string) error) error {
		for v := range in {
			for write(ctx, v) != nil && ctx.Err() == nil {
				time.Sleep(5 * time.Second)
			}
		}
		return ctx.Err()
	}
	err := harness.Execute(func(h *harness.Harness) {
		written := bubble.Consumer(harness.Elements(h, "a", "b"), retry)
		bubble.OutputOf(written).FailWrite(2, errors.New("disk full"))
		printTimed(h, written)
	})
	fmt.Println(err)
	// Output:
	// a at 0s
	// b at 5s
	// <nil>
}

func ExampleDo() {
	err := harness.Execute(func(h *harness.Harness) {
		var alerts chan string
		bubble.Do(h, func() { alerts = make(chan string) })
		printTimed(h, bubble.Pipe(harness.Elements[int](h), func(<-chan int) <-chan string { return alerts }))

		h.Advance(time.Minute)
		bubble.Do(h, func() {
			alerts <- "disk full"
			close(alerts)
		})
	})
	fmt.Println(err)
	// Output:
	// disk full at 1m0s
	// <nil>
}
