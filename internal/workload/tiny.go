package workload

import (
	"time"

	"github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/matchers"
)

// Tiny is a whole small test: it builds a coGroup, sends three records a side,
// and matches the four results.
func Tiny(t harness.TB) {
	h := harness.New(t)
	left, right := harness.Source[Event](h, "left"), harness.Source[Event](h, "right")
	out := harness.Collect(harness.CoGroup(harness.KeyBy(left, key), harness.KeyBy(right, key), window.Tumbling(5*time.Second), totals))
	left.SendAt(clock.At(time.Second), Event{"user1", 100, 0}, Event{"user2", 200, 0}, Event{"user3", 300, 0})
	right.SendAt(clock.At(2*time.Second), Event{"user1", 100, 0}, Event{"user2", 150, 0}, Event{"user4", 200, 0})
	h.Finish()
	gomega.NewWithT(t).Expect(out).To(matchers.EmitInAnyOrder(
		Event{"user4", 0, 200}, Event{"user2", 200, 150}, Event{"user1", 100, 100}, Event{"user3", 300, 0}))
}
