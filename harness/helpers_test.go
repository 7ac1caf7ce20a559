package harness_test

import (
	"fmt"
	"path"
	"runtime"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
)

const ms = time.Millisecond

type item struct {
	Key string
	N   int
}

type counter = harness.Context[string, int, item]

func at(millis int) time.Time { return clock.At(time.Duration(millis) * ms) }

func byKey(in harness.Stream[item]) harness.Keyed[string, item] {
	return harness.KeyBy(in, func(v item) string { return v.Key })
}

func sum(a, b item) item { return item{a.Key, a.N + b.N} }

func same[T any](v T) T { return v }

// summed is a harness with one input, summed in windows.
func summed(t harness.TB, w window.Spec, opts ...harness.Option) (*harness.Harness, *harness.Input[item], *harness.Windowed[string, item, item]) {
	t.Helper()
	h := harness.New(t, opts...)
	in := harness.Source[item](h, "in")
	return h, in, harness.ReduceWindow(byKey(in), w, sum, harness.Name("sums"))
}

// count emits how many records each key has had.
func count(c *counter, _ item) error {
	n, _ := c.State()
	c.SetState(n + 1)
	c.Emit(item{c.Key(), n + 1})
	return nil
}

// here is the caller's file and line.
func here() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", path.Base(file), line)
}
