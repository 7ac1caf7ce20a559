package claims_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/IBM/sarama"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/examples_test/subjects/claims"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

var errDown = errors.New("the database is down")

func message(offset int64, value string) *sarama.ConsumerMessage {
	return &sarama.ConsumerMessage{Offset: offset, Value: []byte(value)}
}

// restartAfterAFailedFlush returns the batches that reach the database.
func restartAfterAFailedFlush(t *testing.T, handler claims.Handler) *testsink.Sink[[]string] {
	var broker partition
	h := harness.New(t)
	log := harness.Source[*sarama.ConsumerMessage](h, "log")
	written := bubble.Consumer(log, func(ctx context.Context, in <-chan *sarama.ConsumerMessage, write func(context.Context, []string) error) error {
		handler.Flush = write
		return broker.consume(ctx, in, handler)
	})
	out := harness.Collect(written)

	bubble.OutputOf(written).FailWrite(2, errDown)
	h.Checkpoint()
	log.Send(message(0, "a"))
	h.Advance(time.Second)
	log.Send(message(1, "b"))
	err := h.Try(func() { h.Advance(time.Second) })
	NewWithT(t).Expect(err).To(MatchError(errDown))

	h.Crash()
	log.Send(message(2, "c"))
	h.Finish()
	NewWithT(t).Expect(broker.committed).To(BeEquivalentTo(3))
	return out
}

func TestMarkingBeforeTheFlushLosesARecord(t *testing.T) {
	out := restartAfterAFailedFlush(t, claims.Handler{MarkOnReceipt: true})
	NewWithT(t).Expect(out).To(EmitInOrder([]string{"a"}, []string{"c"})) // "b" is gone
}

func TestMarkingAfterTheFlushLosesNothing(t *testing.T) {
	out := restartAfterAFailedFlush(t, claims.Handler{})
	NewWithT(t).Expect(out).To(EmitInOrder([]string{"a"}, []string{"b", "c"}))
}
