package relay_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	. "github.com/streamtest/streamtest/matchers"
)

func TestRelayFlushesBySizeAndByTime(t *testing.T) {
	h := harness.New(t)
	broker := newKafka(t, h)
	lines := harness.Source[string](h, "lines")
	out := harness.Collect(bubble.Stage(lines, broker.runRelay))

	h.Advance(time.Minute) // the relay joins its group
	lines.Send("a", "b", "c", "d")
	h.Advance(2 * time.Second)
	lines.Send("e")
	h.Advance(time.Minute)
	h.Finish()

	NewWithT(t).Expect(out).To(EmitInOrder(
		EmittedAt(clock.At(time.Minute), "a,b,c"),
		EmittedAt(clock.At(time.Minute+5*time.Second), "d,e"),
	))
}

func TestRelayResumesFromItsCommit(t *testing.T) {
	h := harness.New(t)
	broker := newKafka(t, h)
	lines := harness.Source[string](h, "lines")
	out := harness.Collect(bubble.Stage(lines, broker.runRelay))

	h.Advance(time.Minute)
	lines.Send("a", "b", "c", "d")
	h.Checkpoint() // so that the harness replays nothing, and only Kafka has "d"
	h.Crash()
	h.Advance(time.Minute)

	NewWithT(t).Expect(out).To(EmitInOrder("a,b,c", "d"))
}
