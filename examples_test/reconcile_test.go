package examples_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	examples "github.com/streamtest/streamtest/examples_test"
	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

type (
	Payment = examples.Payment
	Verdict = examples.Verdict
)

var (
	paid     = examples.Payments()
	received = examples.Receipts()
	verdicts = []Verdict{{User: "user1", Match: true}, {User: "user2"}, {User: "user3"}, {User: "user4"}}
)

// reconciled runs the job to its end, with all records in its first window.
func reconciled(t harness.TB, payments, receipts []Payment) *testsink.Sink[Verdict] {
	h := harness.New(t)
	first := func(Payment) time.Time { return clock.At(time.Second) }
	out := harness.Collect(examples.Reconciliation(harness.Elements(h, payments...).EventTime(first), harness.Elements(h, receipts...).EventTime(first)))
	h.Finish()
	return out
}

var _ = Describe("reconciliation", func() {
	It("compares payments with receipts for each user, every five seconds", func() {
		h := harness.New(GinkgoT())
		payments := harness.Source[Payment](h, "payments")
		receipts := harness.Source[Payment](h, "receipts")
		out := harness.Collect(examples.Reconciliation(payments, receipts))

		payments.SendAt(clock.At(time.Second), paid...)
		receipts.SendAt(clock.At(2*time.Second), received...)
		payments.Watermark(clock.At(5 * time.Second))
		Expect(out).To(EmitNothing()) // receipts still holds the watermark back

		receipts.Watermark(clock.At(5 * time.Second))
		Expect(out).To(EmitInAnyOrder(verdicts...))
		Expect(out.Records()).To(HaveEach(HaveField("Time", clock.At(4999*time.Millisecond))))
	})

	It("fails without event times, and says what to do", func() {
		err := harness.Execute(func(h *harness.Harness) {
			harness.Collect(examples.Reconciliation(harness.Elements(h, paid...), harness.Elements(h, received...)))
		})
		Expect(err).To(MatchError(ContainSubstring("EventTime")))
	})

	It("shows why money is kept in cents: float totals give a false mismatch", func() {
		h := harness.New(GinkgoT())
		payments, receipts := harness.Source[float64](h, "payments"), harness.Source[float64](h, "receipts")
		out := harness.Collect(harness.CoGroup(harness.All(payments), harness.All(receipts), window.Tumbling(5*time.Second),
			func(_ window.Pane[struct{}], left, right []float64, emit func(bool)) {
				emit(left[0]+left[1] == right[0])
			}))
		payments.SendAt(clock.At(time.Second), 0.1, 0.2)
		receipts.SendAt(clock.At(time.Second), 0.3)
		h.Finish()
		Expect(out).To(EmitInOrder(false))

		inCents := reconciled(GinkgoT(), []Payment{{User: "ann", Cents: 10}, {User: "ann", Cents: 20}}, []Payment{{User: "ann", Cents: 30}})
		Expect(inCents).To(EmitInOrder(Verdict{User: "ann", Match: true}))
	})

	It("matches its golden file", func() {
		Expect(reconciled(GinkgoT(), paid, received)).To(MatchGolden("testdata/reconcile.golden"))
	})
})

func TestReconciliation(t *testing.T) {
	for name, c := range map[string]struct {
		payments, receipts []Payment
		want               []Verdict
	}{
		"four users":  {paid, received, verdicts},
		"no receipts": {paid[:1], nil, []Verdict{{User: "user1"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if diff := Diff(c.want, reconciled(t, c.payments, c.receipts).Values()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestReconciliationGolden(t *testing.T) {
	fixtures.Golden(t, "testdata/reconcile.golden", reconciled(t, paid, received))
}
