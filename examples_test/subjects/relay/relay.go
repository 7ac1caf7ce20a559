// Package relay is a franz-go loop that consumes, batches, produces and commits.
package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Relay joins the values that Client consumes into records on Topic. A batch goes
// when it has Size values, or Linger after its first, and is then committed.
type Relay struct {
	Client *kgo.Client
	Topic  string
	Size   int
	Linger time.Duration
}

// Run relays until ctx ends. A batch that is unsent then stays uncommitted.
func (r Relay) Run(ctx context.Context) error {
	for {
		batch, err := r.gather(ctx)
		if err != nil {
			return err
		}
		values := make([][]byte, len(batch))
		for i, record := range batch {
			values[i] = record.Value
		}
		joined := &kgo.Record{Topic: r.Topic, Value: bytes.Join(values, []byte(","))}
		if err := r.Client.ProduceSync(ctx, joined).FirstErr(); err != nil {
			return fmt.Errorf("produce: %w", err)
		}
		if err := r.Client.CommitRecords(ctx, batch...); err != nil {
			return fmt.Errorf("commit: %w", err)
		}
	}
}

func (r Relay) gather(ctx context.Context) (batch []*kgo.Record, err error) {
	for len(batch) == 0 {
		if batch, err = r.poll(ctx, nil); err != nil {
			return nil, err
		}
	}
	lingering, cancel := context.WithTimeout(ctx, r.Linger)
	defer cancel()
	for len(batch) < r.Size && err == nil {
		batch, err = r.poll(lingering, batch)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = ctx.Err()
	}
	return batch, err
}

func (r Relay) poll(ctx context.Context, batch []*kgo.Record) ([]*kgo.Record, error) {
	fetches := r.Client.PollRecords(ctx, r.Size-len(batch))
	return append(batch, fetches.Records()...), fetches.Err()
}
