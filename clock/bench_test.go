package clock_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamtest/streamtest/clock"
)

// BenchmarkTimers sets n timers in scattered order and fires them all.
func BenchmarkTimers(b *testing.B) {
	for _, n := range []int{10, 10_000, 100_000} {
		var fired atomic.Int64
		count := func() { fired.Add(1) }
		delay := func(i int) time.Duration { return time.Duration(i*7919%n+1) * time.Millisecond }
		run := func(name string, body func()) {
			b.Run(fmt.Sprintf("%d/%s", n, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					body()
					if got := fired.Swap(0); got != int64(n) {
						b.Fatalf("%d of %d timers fired", got, n)
					}
				}
			})
		}
		run("manual", func() {
			c := clock.NewManual()
			for i := range n {
				c.AfterFunc(delay(i), count)
			}
			c.Advance(time.Hour)
		})
		run("synctest", func() {
			synctest.Test(new(testing.T), func(*testing.T) {
				for i := range n {
					time.AfterFunc(delay(i), count)
				}
				time.Sleep(time.Hour)
			})
		})
	}
}
