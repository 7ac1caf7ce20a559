package claims_test

import (
	"context"

	"github.com/IBM/sarama"
)

// partition is what the broker keeps for a consumer group across restarts. Marks
// count as committed, since sarama commits them when a session ends.
type partition struct{ committed int64 }

// consume runs one session of handler. in replays the whole log, from which the
// claim starts at the committed offset.
func (p *partition) consume(ctx context.Context, in <-chan *sarama.ConsumerMessage, handler sarama.ConsumerGroupHandler) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages, from := make(chan *sarama.ConsumerMessage), p.committed
	go func() {
		for message := range in {
			if message.Offset < from {
				continue
			}
			select {
			case messages <- message:
			case <-ctx.Done():
				return
			}
		}
		close(messages)
	}()
	return handler.ConsumeClaim(session{ctx: ctx, partition: p}, claim{messages: messages})
}

// The fakes embed their interfaces, so a method that they lack panics.
type session struct {
	sarama.ConsumerGroupSession
	ctx       context.Context
	partition *partition
}

func (s session) Context() context.Context { return s.ctx }

func (s session) MarkMessage(message *sarama.ConsumerMessage, _ string) {
	s.partition.committed = max(s.partition.committed, message.Offset+1)
}

type claim struct {
	sarama.ConsumerGroupClaim
	messages chan *sarama.ConsumerMessage
}

func (c claim) Messages() <-chan *sarama.ConsumerMessage { return c.messages }
