package enrich_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/examples_test/enrich"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
)

type (
	context = harness.Context[string, enrich.Waiting, enrich.Order]
	rules   = enrich.Discounts
)

func priced(orders harness.Stream[enrich.Order], discounts harness.Stream[enrich.Discount]) *harness.Processed[string, enrich.Waiting, enrich.Order] {
	return harness.BroadcastProcess(harness.KeyBy(orders, buyer), discounts,
		func(c *context, _ rules, o enrich.Order) error { enrich.Hold(c, o); return nil },
		func(rs rules, d enrich.Discount) error { rs.Add(d); return nil },
		func(c *context, rs rules, _ harness.Timer) error { enrich.Release(c, rs); return nil })
}

func off(percent int, from time.Duration) enrich.Discount {
	return enrich.Discount{Product: "boots", Percent: percent, From: clock.At(from)}
}

var _ = Describe("discounts", func() {
	It("holds an order until its discount must have come", func() {
		h := harness.New(GinkgoT())
		orders, discounts := harness.Source[enrich.Order](h, "orders"), harness.Source[enrich.Discount](h, "discounts")
		pricing := priced(orders, discounts)
		out := harness.Collect(pricing)

		orders.SendAt(clock.At(time.Hour), boots("ann", 8000))
		orders.Watermark(clock.At(time.Hour))
		discounts.Send(off(10, time.Hour))
		Expect(out).To(EmitNothing()) // the rules hold the watermark back too

		discounts.Watermark(clock.At(time.Hour))
		Expect(out).To(EmitInOrder(boots("ann", 7200)))
		Expect(pricing.Keys()).To(BeEmpty())
	})

	It("prices the same in any order, in parallel and after a crash", func() {
		harness.Explore(GinkgoT(), func(t harness.TB) {
			h := harness.New(t, harness.Parallelism(2))
			orders := harness.Source[enrich.Order](h, "orders").OutOfOrder(0)
			discounts := harness.Source[enrich.Discount](h, "discounts").
				EventTime(func(d enrich.Discount) time.Time { return d.From }).OutOfOrder(0)
			out := harness.CollectCommitted(priced(orders, discounts))

			discounts.Send(off(10, 0), off(50, 2*time.Hour))
			orders.SendAt(clock.At(time.Hour), boots("ann", 8000))
			orders.SendAt(clock.At(3*time.Hour), boots("bob", 8000))
			h.Finish()

			NewWithT(t).Expect(out).To(EmitInAnyOrder(boots("ann", 7200), boots("bob", 4000)))
		}, harness.Budget(10_000), harness.Crashes())
	})
})
