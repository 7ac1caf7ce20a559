package totals_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
)

func TestSpecs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "README")
}

var _ = It("upper-cases orders", func() {
	h := harness.New(GinkgoT())
	out := harness.Collect(harness.Map(harness.Elements(h, "a1", "b2"), strings.ToUpper))
	Expect(out).To(EmitInOrder("A1", "B2"))
})
