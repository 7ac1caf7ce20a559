package clock_test

import (
	"context"
	"fmt"
	"time"

	"github.com/streamtest/streamtest/clock"
)

// Debounce returns a function that calls f once it has gone uncalled for quiet.
func Debounce(c clock.Clock, quiet time.Duration, f func()) func() {
	timer := c.AfterFunc(quiet, f)
	timer.Stop()
	return func() { timer.Reset(quiet) }
}

func Example() {
	c := clock.NewManual()
	touch := Debounce(c, time.Second, func() { fmt.Println("saved at", c.Since(clock.At(0))) })

	touch()
	c.Advance(900 * time.Millisecond)
	touch()
	c.Advance(time.Hour)
	// Output: saved at 1.9s
}

func ExampleManual_WaitPending() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	c := clock.NewManual()
	woke := make(chan time.Time)
	go func() {
		c.Sleep(time.Hour)
		woke <- c.Now()
	}()

	if err := c.WaitPending(ctx, 1); err != nil {
		panic(err)
	}
	c.Advance(time.Hour)
	fmt.Println(<-woke)
	// Output: 2000-01-01 01:00:00 +0000 UTC
}

func ExampleManual_WithTimeout() {
	c := clock.NewManual()
	ctx, cancel := c.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	c.Advance(59 * time.Second)
	fmt.Println(ctx.Err())
	c.Advance(time.Second)
	fmt.Println(ctx.Err())
	// Output:
	// <nil>
	// context deadline exceeded
}
