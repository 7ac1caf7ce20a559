package bubble_test

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/spy"
	"github.com/streamtest/streamtest/testsink"
)

const ms = time.Millisecond

type code[T, U any] = func(context.Context, <-chan T, chan<- U) error

// batches flushes by size, on each tick, and when its input closes.
func batches(size int, every time.Duration) code[int, []int] {
	return func(ctx context.Context, in <-chan int, out chan<- []int) error {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		var batch []int
		flush := func() {
			if len(batch) > 0 {
				out <- batch
				batch = nil
			}
		}
		for {
			select {
			case v, ok := <-in:
				if !ok {
					flush()
					return nil
				}
				if batch = append(batch, v); len(batch) == size {
					flush()
				}
			case <-ticker.C:
				flush()
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// delay spends d on each record, and ignores its context.
func delay[T any](d time.Duration) code[T, T] {
	return func(_ context.Context, in <-chan T, out chan<- T) error {
		for v := range in {
			time.Sleep(d)
			out <- v
		}
		return nil
	}
}

func sums(in harness.Stream[int], spec window.Spec) harness.Stream[int] {
	return harness.ReduceWindow(harness.All(in), spec, func(a, b int) int { return a + b })
}

// start builds the pipeline of one stage.
func start[U any](t harness.TB, run code[int, U], opts ...harness.Option) (*harness.Harness, *harness.Input[int], *testsink.Sink[U]) {
	h := harness.New(t, opts...)
	in := harness.Source[int](h, "in")
	return h, in, harness.Collect(bubble.Stage(in, run, harness.Name("subject")))
}

// expect takes the sink's records, which must print as want: "value@time ...".
func expect[T any](t harness.TB, out *testsink.Sink[T], want string) {
	t.Helper()
	var got []string
	for _, r := range out.Records() {
		got = append(got, fmt.Sprintf("%v@%v", r.Value, r.Time.Sub(clock.At(0))))
	}
	out.Take()
	if got := strings.Join(got, " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func expectValues[T comparable](t harness.TB, out *testsink.Sink[T], want ...T) {
	t.Helper()
	if got := out.Values(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// failure runs a test that must fail exactly once.
func failure(t *testing.T, body func(t harness.TB)) string {
	t.Helper()
	s := spy.Run(func(s *spy.T) { body(s) })
	if len(s.Failures) != 1 {
		t.Fatalf("got %d failures, want 1:\n%s", len(s.Failures), s.Failure())
	}
	t.Log(s.Lines[0], s.Failure())
	return s.Failure()
}

// nextLine names the line after its caller's.
func nextLine() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", path.Base(file), line+1)
}
