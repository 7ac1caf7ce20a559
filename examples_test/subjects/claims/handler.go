// Package claims is a sarama consumer that writes messages in batches, in a
// version that can lose them and a mended one.
package claims

import (
	"context"
	"time"

	"github.com/IBM/sarama"
)

// Handler is a sarama.ConsumerGroupHandler that flushes each second, and when its
// claim ends.
type Handler struct {
	Flush func(ctx context.Context, values []string) error
	// MarkOnReceipt is the bug: an offset can be committed before its message is safe.
	MarkOnReceipt bool
}

// Setup implements sarama.ConsumerGroupHandler.
func (Handler) Setup(sarama.ConsumerGroupSession) error { return nil }

// Cleanup implements sarama.ConsumerGroupHandler.
func (Handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

// ConsumeClaim implements sarama.ConsumerGroupHandler.
func (h Handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	var values []string
	var last *sarama.ConsumerMessage
	flush := func() error {
		if len(values) == 0 {
			return nil
		}
		if err := h.Flush(session.Context(), values); err != nil {
			return err
		}
		session.MarkMessage(last, "")
		values = nil
		return nil
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case message, open := <-claim.Messages():
			if !open {
				return flush()
			}
			values, last = append(values, string(message.Value)), message
			if h.MarkOnReceipt {
				session.MarkMessage(message, "")
			}
		case <-ticker.C:
			if err := flush(); err != nil {
				return err
			}
		case <-session.Context().Done():
			return nil
		}
	}
}
