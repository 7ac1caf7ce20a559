package relay_test

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamtest/streamtest/examples_test/subjects/relay"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
)

// kafka is a broker in a harness's bubble, on a network in memory.
type kafka struct {
	network kfake.VirtualNetwork
	cluster *kfake.Cluster
}

func newKafka(t harness.TB, h *harness.Harness) *kafka {
	var k kafka
	var err error
	bubble.Do(h, func() {
		k.cluster, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.Ports(9092),
			kfake.ListenFn(k.network.Listen), kfake.SeedTopics(1, "lines", "batches"))
	})
	if err != nil {
		t.Fatalf("starting the broker: %v", err)
	}
	bubble.Cleanup(h, k.cluster.Close)
	return &k
}

func (k *kafka) client(opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(opts, kgo.SeedBrokers(k.cluster.ListenAddrs()...),
		kgo.Dialer(k.network.DialContext), kgo.ProducerLinger(0))...)
}

// runRelay is the stage: it produces its input to "lines", runs the relay, and
// emits what appears on "batches".
func (k *kafka) runRelay(ctx context.Context, in <-chan string, out chan<- string) error {
	outside, err := k.client(kgo.DefaultProduceTopic("lines"), kgo.ConsumeTopics("batches"),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	if err != nil {
		return err
	}
	defer outside.Close()
	member, err := k.client(kgo.ConsumerGroup("relay"), kgo.ConsumeTopics("lines"), kgo.DisableAutoCommit())
	if err != nil {
		return err
	}
	defer member.Close()

	return untilOneEnds(ctx,
		relay.Relay{Client: member, Topic: "batches", Size: 3, Linger: 5 * time.Second}.Run,
		func(ctx context.Context) error { return produce(ctx, outside, in) },
		func(ctx context.Context) error { return consume(ctx, outside, out) })
}

func produce(ctx context.Context, client *kgo.Client, in <-chan string) error {
	for {
		select {
		case line, open := <-in:
			if !open {
				return nil
			}
			if err := client.ProduceSync(ctx, kgo.StringRecord(line)).FirstErr(); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func consume(ctx context.Context, client *kgo.Client, out chan<- string) error {
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachRecord(func(r *kgo.Record) { out <- string(r.Value) })
	}
}

func untilOneEnds(ctx context.Context, loops ...func(context.Context) error) (failed error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan error)
	for _, loop := range loops {
		go func() { results <- loop(ctx) }()
	}
	for range loops {
		if err := <-results; !errors.Is(err, context.Canceled) {
			failed = errors.Join(failed, err)
		}
		cancel()
	}
	return failed
}
