package harness_test

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
)

func add(a, b int) int { return a + b }

// In a test, harness.New(t) takes the place of Execute.
func Example() {
	err := harness.Execute(func(h *harness.Harness) {
		clicks := harness.Source[int](h, "clicks")
		out := harness.Collect(harness.ReduceWindow(harness.All(clicks), window.Tumbling(5*time.Second), add))

		clicks.SendAt(clock.At(time.Second), 1, 2)
		clicks.SendAt(clock.At(6*time.Second), 10)
		clicks.Watermark(clock.At(5 * time.Second))
		fmt.Println(out.Take())
		h.Finish()
		fmt.Println(out.Take())
	})
	fmt.Println(err)
	// Output:
	// [3]
	// [10]
	// <nil>
}

func ExampleHarness_Explain() {
	_ = harness.Execute(func(h *harness.Harness) {
		clicks := harness.Source[int](h, "clicks").Partitions(2)
		harness.ReduceWindow(harness.All(clicks), window.Tumbling(5*time.Second), add, harness.Name("totals"))

		clicks.Partition(0).SendAt(clock.At(time.Second), 1)
		clicks.Partition(0).Watermark(clock.At(time.Minute))
		fmt.Println(h.Explain())
	})
	// Output:
	// window "totals" holds 1 window that has not fired
	//   all records [0s, 5s): 1 record, fires at watermark 4.999s
	//   it has no watermark yet and needs 4.999s: "clicks" partition 0 is at 1m0s, but "clicks" partition 1 has sent no watermark
	//   send it a watermark, mark it idle, or call Finish
}

func ExampleProcess() {
	type context = harness.Context[string, time.Time, string]
	onHeartbeat := func(c *context, _ string) error {
		if old, ok := c.State(); ok {
			c.DeleteProcessingTimer(old)
		}
		deadline := c.Now().Add(time.Minute)
		c.SetState(deadline)
		c.SetProcessingTimer(deadline)
		return nil
	}
	onTimer := func(c *context, _ harness.Timer) error {
		c.ClearState()
		c.Emit(c.Key() + " is silent")
		return nil
	}
	_ = harness.Execute(func(h *harness.Harness) {
		heartbeats := harness.Source[string](h, "heartbeats")
		silent := harness.Process(harness.KeyBy(heartbeats, func(host string) string { return host }), onHeartbeat, onTimer)
		harness.Print(silent)

		heartbeats.Send("db", "web")
		h.Advance(30 * time.Second)
		heartbeats.Send("web")
		h.Advance(30 * time.Second)
		fmt.Println(silent.Keys(), len(silent.Timers()))
	})
	// Output:
	// db is silent
	// [web] 1
}

func ExampleWindowed_Late() {
	_ = harness.Execute(func(h *harness.Harness) {
		clicks := harness.Source[int](h, "clicks")
		windows := window.Tumbling(5 * time.Second).AllowedLateness(time.Second)
		totals := harness.ReduceWindow(harness.All(clicks), windows, add)
		out, late := harness.Collect(totals), harness.Collect(totals.Late())

		clicks.SendAt(clock.At(time.Second), 1)
		clicks.Watermark(clock.At(5 * time.Second)) // fires the window
		clicks.SendAt(clock.At(2*time.Second), 10)  // fires it again
		clicks.Watermark(clock.At(6 * time.Second)) // closes it
		clicks.SendAt(clock.At(3*time.Second), 100) // is late

		for _, r := range out.Records() {
			fmt.Println(r.Value, r.Window.Timing)
		}
		fmt.Println(late.Values())
	})
	// Output:
	// 1 on time
	// 11 late
	// [100]
}

func ExampleHarness_Crash() {
	_ = harness.Execute(func(h *harness.Harness) {
		amounts := harness.Source[int](h, "amounts")
		totals := harness.Reduce(harness.All(amounts), add)
		atLeastOnce, exactlyOnce := harness.Collect(totals), harness.CollectCommitted(totals)

		amounts.Send(1)
		h.Checkpoint()
		amounts.Send(2)
		h.Crash(harness.Parallelism(2))
		h.Finish()
		fmt.Println(atLeastOnce.Values(), exactlyOnce.Values())
	})
	// Output: [1 3 3] [1 3]
}

func ExampleHarness_Try() {
	_ = harness.Execute(func(h *harness.Harness) {
		lines := harness.Source[string](h, "lines")
		harness.MapErr(lines, strconv.Atoi, harness.Name("parse"))

		err := h.Try(func() { lines.Send("1", "two") })
		fmt.Println(errors.Is(err, strconv.ErrSyntax), err)
	})
	// Output: true harness: Send: map "parse", on record "two": strconv.Atoi: parsing "two": invalid syntax
}
