package dedup_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/examples_test/dedup"
	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
)

var (
	placed  = dedup.Event{ID: "e1", Body: "placed"}
	paid    = dedup.Event{ID: "e2", Body: "paid"}
	shipped = dedup.Event{ID: "e3", Body: "shipped"}
)

func distinct(events harness.Stream[dedup.Event]) *harness.Processed[string, struct{}, dedup.Event] {
	return harness.Process(harness.KeyBy(events, func(e dedup.Event) string { return e.ID }),
		func(c *harness.Context[string, struct{}, dedup.Event], e dedup.Event) error {
			dedup.First(c, e)
			return nil
		}, nil).TimeToLive(dedup.Memory)
}

func TestAnIDIsRememberedUntilItExpires(t *testing.T) {
	g, h := NewWithT(t), harness.New(t)
	events := harness.Source[dedup.Event](h, "events")
	seen := distinct(events)
	out := harness.Collect(seen)

	events.Send(placed, paid, placed)
	g.Expect(out.Take()).To(EmitInOrder(placed, paid))

	h.Advance(dedup.Memory - time.Millisecond)
	events.Send(placed)
	g.Expect(out).To(EmitNothing())

	h.Advance(time.Millisecond)
	g.Expect(seen.Keys()).To(BeEmpty())
	events.Send(placed)
	g.Expect(out).To(EmitInOrder(placed))
}

// The clock does not go back in a crash, so which ids have expired during the
// replay depends on when it came. This test stays within the time to live.
func TestEachEventComesOutOnceInProduction(t *testing.T) {
	sent := fixtures.Duplicates(t, 1, []dedup.Event{placed, paid, shipped}, 2, 2)
	harness.Explore(t, func(t harness.TB) {
		h := harness.New(t, harness.Parallelism(2))
		events := harness.Source[dedup.Event](h, "events").Partitions(2)
		out := harness.CollectCommitted(distinct(events))

		events.Send(sent...)
		h.Advance(dedup.Memory / 2)
		events.Send(placed)
		h.Finish()

		NewWithT(t).Expect(out).To(EmitInAnyOrder(placed, paid, shipped))
	}, harness.Budget(10_000), harness.Crashes())
}
