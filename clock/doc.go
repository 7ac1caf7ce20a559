// Package clock lets code take time as a dependency, so that a test can move it.
//
// Production code accepts a [Clock] and calls it where it would call packages
// time and context; the names and meanings are the same. The program passes
// [Real]. A test passes [NewManual], or its harness's clock, and calls Advance:
//
//	c := clock.NewManual()
//	c.AfterFunc(time.Minute, flush)
//	c.Advance(time.Hour) // flush has run, and saw clock.At(time.Minute)
//
// [At] names a time by its distance from the start that every clock here
// shares, and [End] is the final watermark.
//
// # What Advance promises
//
// The clock stops at each timer on the way, earliest first, and timers due
// together fire in the order set. AfterFunc callbacks run on the goroutine that
// calls Advance, so their effects are done when it returns.
//
// Advance does not wait for other goroutines. If one sets the timer, call
// [Manual.WaitPending] first, and afterwards wait for its result. To test
// goroutine code without either wait, and without a Clock, use package
// harness/bubble.
package clock
