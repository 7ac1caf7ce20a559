package examples

import (
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
)

// Reconciliation calls Reconcile for each user in 5 s windows of event time.
func Reconciliation(payments, receipts harness.Stream[Payment]) harness.Stream[Verdict] {
	byUser := func(p Payment) string { return p.User }
	return harness.CoGroup(harness.KeyBy(payments, byUser), harness.KeyBy(receipts, byUser), window.Tumbling(5*time.Second),
		func(p window.Pane[string], left, right []Payment, emit func(Verdict)) {
			emit(Reconcile(p.Key, left, right))
		})
}

// Payments is the sample that Receipts agrees with only for user1.
func Payments() []Payment { return []Payment{{"user1", 100}, {"user2", 200}, {"user3", 300}} }

// Receipts is the other side of the sample.
func Receipts() []Payment { return []Payment{{"user1", 100}, {"user2", 150}, {"user4", 200}} }
