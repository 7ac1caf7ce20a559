package totals_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
)

type Payment struct {
	User  string
	Cents int
}

func TestTotals(t *testing.T) {
	h := harness.New(t)
	payments := harness.Source[Payment](h, "payments")
	byUser := harness.KeyBy(payments, func(p Payment) string { return p.User })
	out := harness.Collect(harness.ReduceWindow(byUser, window.Tumbling(5*time.Second),
		func(a, b Payment) Payment { return Payment{a.User, a.Cents + b.Cents} }))

	payments.SendAt(clock.At(time.Second), Payment{"ann", 100}, Payment{"bob", 70}, Payment{"ann", 50})
	payments.Watermark(clock.At(5 * time.Second))

	NewWithT(t).Expect(out).To(EmitInAnyOrder(Payment{"bob", 70}, Payment{"ann", 150}))
}
