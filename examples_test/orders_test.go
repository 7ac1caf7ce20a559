package examples_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

var orders = []string{"order_001", "order_002", "order_003"}

func upperCase(in harness.Stream[string]) harness.Stream[string] {
	return harness.Map(in, strings.ToUpper)
}

var _ = Describe("orders", func() {
	var (
		h   *harness.Harness
		in  *harness.Input[string]
		out *testsink.Sink[string]
	)
	BeforeEach(func() {
		h = harness.New(GinkgoT(), harness.Batch())
		in = harness.Source[string](h, "orders")
		out = harness.Collect(upperCase(in))
	})

	It("upper-cases each order", func() {
		in.Send(orders...)
		h.Finish()
		Expect(out).To(EmitInAnyOrder("ORDER_001", "ORDER_002", "ORDER_003"))
	})

	It("sees nothing from any other spec", func() {
		in.Send("order_004")
		h.Finish()
		Expect(out).To(EmitInAnyOrder("ORDER_004"))
	})
})

func TestOrders(t *testing.T) {
	for name, c := range map[string]struct{ in, want []string }{
		"three orders": {orders, []string{"ORDER_001", "ORDER_002", "ORDER_003"}},
		"a duplicate":  {[]string{"order_001", "Order_001"}, []string{"ORDER_001", "ORDER_001"}},
		"none":         {nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := harness.Run(t, c.in, upperCase, harness.Batch())
			if diff := Diff(c.want, out.Values()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOrdersGolden(t *testing.T) {
	fixtures.Golden(t, "testdata/orders.golden", harness.Run(t, orders, upperCase, harness.Batch()))
}
