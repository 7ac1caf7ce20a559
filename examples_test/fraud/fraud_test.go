package fraud_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/examples_test/fraud"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
)

func TestFraud(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "fraud")
}

const tooLate = harness.Side[fraud.Charge]("too late")

type context = harness.Context[string, []fraud.Charge, fraud.Alert]

func detect(charges harness.Stream[fraud.Charge]) *harness.Processed[string, []fraud.Charge, fraud.Alert] {
	return harness.Process(harness.KeyBy(charges, func(ch fraud.Charge) string { return ch.Card }),
		func(c *context, ch fraud.Charge) error {
			fraud.OnCharge(c, ch, func(late fraud.Charge) { tooLate.Emit(c, late) })
			return nil
		},
		func(c *context, _ harness.Timer) error { fraud.OnTimer(c); return nil })
}

func source(h *harness.Harness) *harness.Input[fraud.Charge] {
	return harness.Source[fraud.Charge](h, "charges").EventTime(func(ch fraud.Charge) time.Time { return ch.At })
}

func charge(card string, cents int, at time.Duration) fraud.Charge {
	return fraud.Charge{Card: card, Cents: cents, At: clock.At(at)}
}

var _ = Describe("the fraud rule", func() {
	var (
		charges *harness.Input[fraud.Charge]
		rule    *harness.Processed[string, []fraud.Charge, fraud.Alert]
	)
	BeforeEach(func() {
		charges = source(harness.New(GinkgoT()))
		rule = detect(charges)
	})

	It("alerts once the watermark has put the charges in order", func() {
		alerts := harness.Collect(rule)
		charges.Send(charge("ann", 90_000, 30*time.Second), charge("ann", 50, 10*time.Second))
		Expect(alerts).To(EmitNothing())

		charges.Watermark(clock.At(30 * time.Second))
		Expect(alerts).To(EmitInOrder(fraud.Alert{Card: "ann", Cents: 90_000}))
	})

	DescribeTable("after a tiny charge on ann's card at 0s",
		func(next fraud.Charge, want ...fraud.Alert) {
			alerts := harness.Collect(rule)
			charges.Send(charge("ann", 50, 0), next)
			charges.Close()
			Expect(alerts).To(EmitInOrder(want...))
		},
		Entry("alerts at the end of the span", charge("ann", 90_000, fraud.Span), fraud.Alert{Card: "ann", Cents: 90_000}),
		Entry("lets a later charge pass", charge("ann", 90_000, fraud.Span+time.Millisecond)),
		Entry("lets an earlier charge pass", charge("ann", 90_000, -time.Second)),
		Entry("lets a modest charge pass", charge("ann", fraud.Large, time.Second)),
		Entry("lets another card pass", charge("bob", 90_000, time.Second)),
	)

	It("sets a late charge aside", func() {
		late := harness.Collect(harness.SideOutput(rule, tooLate))
		charges.Watermark(clock.At(30 * time.Second))
		charges.Send(charge("ann", 50, 30*time.Second), charge("bob", 50, 31*time.Second))
		Expect(late).To(EmitInOrder(charge("ann", 50, 30*time.Second)))
		Expect(rule.Keys()).To(ConsistOf("bob"))
	})

	It("forgets a quiet card", func() {
		charges.Send(charge("ann", 50, 0))
		Expect(rule.Keys()).To(ConsistOf("ann"))

		charges.Watermark(clock.At(fraud.Span))
		Expect(rule.Keys()).To(BeEmpty())
		Expect(rule.Timers()).To(BeEmpty())
	})
})

var _ = It("gives the same alerts in any order, in parallel and after a crash", func() {
	harness.Explore(GinkgoT(), func(t harness.TB) {
		h := harness.New(t, harness.Parallelism(2))
		charges := source(h).Partitions(2).OutOfOrder(0)
		alerts := harness.CollectCommitted(detect(charges))

		charges.Partition(0).Send(charge("ann", 50, 0), charge("bob", 70_000, 90*time.Second))
		charges.Partition(1).Send(charge("bob", 50, time.Second), charge("ann", 90_000, 30*time.Second))
		h.Finish()

		NewWithT(t).Expect(alerts).To(EmitInAnyOrder(fraud.Alert{Card: "ann", Cents: 90_000}))
	}, harness.Budget(10_000), harness.Crashes())
})
