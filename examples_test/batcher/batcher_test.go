package batcher_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/examples_test/batcher"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

func TestSpecs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "batcher")
}

func TestBatcher(t *testing.T) {
	h := harness.New(t)
	lines := harness.Source[string](h, "lines")
	out := harness.Collect(bubble.Stage(lines, batcher.Run))

	lines.Send("a", "b")
	h.Advance(1500 * time.Millisecond)
	lines.Send("c")
	h.Finish()

	NewWithT(t).Expect(out).To(EmitInOrder(
		EmittedAt(clock.At(time.Second), []string{"a", "b"}),
		EmittedAt(clock.At(1500*time.Millisecond), []string{"c"}),
	))
}

var _ = Describe("the batcher", func() {
	var (
		h       *harness.Harness
		lines   *harness.Input[string]
		batches harness.Stream[[]string]
		out     *testsink.Sink[[]string]
	)

	BeforeEach(func() {
		h = harness.New(GinkgoT())
		lines = harness.Source[string](h, "lines")
		batches = bubble.Stage(lines, batcher.Run)
		out = harness.Collect(batches)
	})

	It("holds lines until the second is over", func() {
		lines.Send("a")
		h.Advance(time.Second - time.Nanosecond)
		Expect(out).To(EmitNothing())
		h.Advance(time.Nanosecond)
		Expect(out).To(EmitInOrder([]string{"a"}))
	})

	It("loses its last batch when it is cancelled", func() {
		lines.Send("a", "b", "c")
		h.Cancel()
		Expect(out).To(EmitNothing())
	})

	It("stops reading while its output is blocked", func() {
		output := bubble.OutputOf(batches)
		output.Pause()
		lines.Send("a")
		h.Advance(1200 * time.Millisecond)
		lines.Send("b")
		Expect(h.Explain()).To(ContainSubstring("1 record waiting"))

		output.Resume()
		Expect(out).To(EmitInOrder(EmittedAt(clock.At(1200*time.Millisecond), []string{"a"})))
	})
})
