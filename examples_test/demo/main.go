// Demo runs the three example jobs and prints what comes out.
package main

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/streamtest/streamtest/clock"
	examples "github.com/streamtest/streamtest/examples_test"
	"github.com/streamtest/streamtest/harness"
)

func main() {
	if err := errors.Join(harness.Execute(orders, harness.Batch()), harness.Execute(reconciliation), harness.Execute(words)); err != nil {
		log.Fatal(err)
	}
}

func orders(h *harness.Harness) {
	fmt.Println("== orders, upper-cased in batch mode")
	harness.Print(harness.Map(harness.Elements(h, "order_001", "order_002", "order_003"), strings.ToUpper))
}

func reconciliation(h *harness.Harness) {
	fmt.Println("== payments against receipts, in 5s windows")
	payments, receipts := harness.Source[examples.Payment](h, "payments"), harness.Source[examples.Payment](h, "receipts")
	harness.Print(examples.Reconciliation(payments, receipts))

	payments.SendAt(clock.At(time.Second), examples.Payments()...)
	receipts.SendAt(clock.At(2*time.Second), examples.Receipts()...)
	payments.Watermark(clock.At(5 * time.Second))
	fmt.Printf("-- after one watermark, nothing has come out, because\n%s\n-- after both\n", h.Explain())
	receipts.Watermark(clock.At(5 * time.Second))
}

func words(h *harness.Harness) {
	fmt.Println("== words, each with its upper-case form")
	harness.Print(harness.FlatMap(harness.Elements(h, "apple", "orange", "banana", "watermelon"), examples.WithUpper))
}
