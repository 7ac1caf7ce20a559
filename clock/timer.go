package clock

import (
	"fmt"
	"time"

	"github.com/streamtest/streamtest/internal/timeline"
)

// Timer is a [time.Timer] on a [Clock]. As since Go 1.23, no stale time is
// received from C after Stop or Reset returns, so there is nothing to drain.
type Timer struct {
	// C receives the time at which the timer fired. It is nil for AfterFunc.
	C <-chan time.Time

	system *time.Timer
	manual timeline.Timer
}

// Stop keeps the timer from firing. It reports false if the timer was already
// stopped, its function had started, or its time had been received from C.
func (t *Timer) Stop() bool {
	if t.system != nil {
		return t.system.Stop()
	}
	return t.manual.Stop()
}

// Reset sets the timer to fire in d, and reports what Stop would have.
func (t *Timer) Reset(d time.Duration) bool {
	if t.system != nil {
		return t.system.Reset(d)
	}
	return t.manual.Reset(d, 0)
}

// Ticker is a [time.Ticker] on a [Clock].
type Ticker struct {
	// C holds the earliest tick not yet received. Later ones are dropped meanwhile.
	C <-chan time.Time

	system *time.Ticker
	manual timeline.Timer
}

// Stop ends the ticks and discards one not yet received. It does not close C.
func (t *Ticker) Stop() {
	if t.system != nil {
		t.system.Stop()
		return
	}
	t.manual.Stop()
}

// Reset is Stop, after which the ticker ticks every d from now. It panics
// unless d is positive.
func (t *Ticker) Reset(d time.Duration) {
	if t.system != nil {
		t.system.Reset(d)
		return
	}
	if d <= 0 {
		panic(fmt.Sprintf("clock: a ticker's period must be positive, not %v", d))
	}
	t.manual.Reset(d, d)
}
