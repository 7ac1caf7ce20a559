package enrich_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/examples_test/enrich"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
)

func credited(orders harness.Stream[enrich.Order], clicks harness.Stream[enrich.Click]) harness.Stream[enrich.Sale] {
	return harness.IntervalJoin(harness.KeyBy(orders, buyer),
		harness.KeyBy(clicks, func(c enrich.Click) string { return c.User }),
		window.Between(-enrich.Lookback, 0), enrich.Credit)
}

var _ = Describe("crediting adverts", func() {
	noon := clock.At(12 * time.Hour)

	It("credits the clicks in the hour up to an order", func() {
		h := harness.New(GinkgoT())
		orders, clicks := harness.Source[enrich.Order](h, "orders"), harness.Source[enrich.Click](h, "clicks")
		out := harness.Collect(credited(orders, clicks))

		clicks.SendAt(noon.Add(-time.Hour-time.Millisecond), enrich.Click{User: "ann", Advert: "too early"})
		clicks.SendAt(noon.Add(-time.Hour), enrich.Click{User: "ann", Advert: "spring"})
		clicks.SendAt(noon.Add(time.Millisecond), enrich.Click{User: "ann", Advert: "afterwards"})
		orders.SendAt(noon, boots("ann", 8000), boots("bob", 9000))

		Expect(out).To(EmitInOrder(EmittedAt(noon, enrich.Sale{Advert: "spring", Cents: 8000})))
	})

	It("credits the same in any order, in parallel and after a crash", func() {
		harness.Explore(GinkgoT(), func(t harness.TB) {
			h := harness.New(t, harness.Parallelism(2))
			orders := harness.Source[enrich.Order](h, "orders").OutOfOrder(0)
			clicks := harness.Source[enrich.Click](h, "clicks").OutOfOrder(0)
			out := harness.CollectCommitted(credited(orders, clicks))

			clicks.SendAt(noon.Add(-2*time.Hour), enrich.Click{User: "bob", Advert: "winter"})
			clicks.SendAt(noon.Add(-time.Minute), enrich.Click{User: "ann", Advert: "spring"})
			orders.SendAt(noon, boots("ann", 8000), boots("bob", 9000))
			h.Finish()

			NewWithT(t).Expect(out).To(EmitInAnyOrder(enrich.Sale{Advert: "spring", Cents: 8000}))
		}, harness.Budget(10_000), harness.Crashes())
	})
})
