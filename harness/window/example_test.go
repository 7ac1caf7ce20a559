package window_test

import (
	"fmt"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
)

// show cuts records, each sent at that many seconds, into windows and prints each firing.
func show(w window.Spec, seconds ...int) {
	err := harness.Execute(func(h *harness.Harness) {
		in := harness.Elements(h, seconds...).EventTime(func(s int) time.Time { return clock.At(time.Duration(s) * time.Second) })
		harness.Print(harness.Window(harness.All(in), w, func(p window.Pane[struct{}], values []int, emit func(string)) {
			emit(fmt.Sprintf("%s to %s, %v: %v", p.Start.Format("04:05"), p.End.Format("04:05"), p.Timing, values))
		}))
	})
	if err != nil {
		fmt.Println(err)
	}
}

func ExampleSliding() {
	show(window.Sliding(10*time.Second, 5*time.Second), 6, 11)
	// Output:
	// 00:00 to 00:10, on time: [6]
	// 00:05 to 00:15, on time: [6 11]
	// 00:10 to 00:20, on time: [11]
}

func ExampleSession() {
	show(window.Session(3*time.Second), 1, 4, 8)
	// Output:
	// 00:01 to 00:07, on time: [1 4]
	// 00:08 to 00:11, on time: [8]
}

func ExampleCustom() {
	overTen := window.Custom(window.TriggerFuncs[int, int]{
		OnRecord: func(c window.TriggerContext, total *int, v int) window.Action {
			c.SetEventTimer(c.Last())
			if *total += v; *total <= 10 {
				return window.Continue
			}
			*total = 0
			return window.FireAndPurge
		},
		OnEventTimer: func(window.TriggerContext, *int, time.Time) window.Action { return window.Fire },
	})
	show(window.Tumbling(time.Minute).Trigger(overTen), 5, 7, 9)
	// Output:
	// 00:00 to 01:00, early: [5 7]
	// 00:00 to 01:00, on time: [9]
}
