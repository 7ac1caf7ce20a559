package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	"github.com/streamtest/streamtest/harness/internal/inspect"
	"github.com/streamtest/streamtest/harness/internal/network"
	"github.com/streamtest/streamtest/harness/internal/service"
	"github.com/streamtest/streamtest/internal/link"
)

// Broker is a Kafka cluster of one broker. It outlives every kill and crash, and can be
// asked about offsets after Finish.
type Broker struct {
	h       *harness.Harness
	t       harness.Reporter
	group   *service.Group
	network *network.Network
	cluster *kfake.Cluster
	port    string
	admin   *client // for the test's own questions
	activity
}

// New starts a broker that answers at port 9092 of any host. A topic is made when it is
// first used, with one partition. opts can change that and more, as kfake.SeedTopics(3,
// "orders") and kfake.Ports(9093) do. Call New before the first step.
func New(h *harness.Harness, opts ...kfake.Opt) *Broker {
	bubble.NetworkOf(h) // which refuses a nil harness
	rt := &link.Of(h).(inspect.Pipeline).Runtime
	rt.T.Helper()
	b := &Broker{h: h, t: rt.T, group: service.Of(rt)}
	b.network = network.Of(b.group)
	b.do("New", func() error { return b.start(opts) })

	b.group.Advice["franz-go/pkg/kgo."] = "franz-go holds a mutex while it waits for its group to rebalance; run go test with -tags synctests, its switch for locks that let virtual time pass"
	b.group.Advice["/sarama."] = "sarama's Broker holds a mutex while it waits for a reply; pass its config to withsarama.Configure, and give a producer and a consumer group a client each"

	watcher := bubble.NewFake(h, "kafka:"+b.port)
	watcher.Busy(b.busy)
	watcher.Run(func(ctx context.Context, _ *bubble.Instance) error {
		<-ctx.Done()
		return nil
	})
	return b
}

func (b *Broker) start(opts []kfake.Opt) (err error) {
	// Later versions name topics by ID, which a story could not show.
	versions := kversion.V4_0_0()
	versions.SetMaxKeyVersion(kmsg.GetTelemetrySubscriptions.Int16(), -1)
	b.cluster, err = kfake.NewCluster(append([]kfake.Opt{
		kfake.Ports(9092), kfake.ListenFn(b.listen), kfake.MaxVersions(versions),
		kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1),
	}, opts...)...)
	if err != nil {
		return err
	}
	bubble.Cleanup(b.h, b.cluster.Close)
	b.cluster.ControlKey(kmsg.Fetch.Int16(), answerShortPolls)
	b.cluster.ControlKey(kmsg.JoinGroup.Int16(), b.dropTheDead)
	b.network.Speak(b.port, protocol)
	b.admin, err = b.connect()
	return err
}

func (b *Broker) listen(network, address string) (net.Listener, error) {
	if b.port != "" {
		return nil, errors.New("a cluster has one broker; pass one port")
	}
	_, b.port, _ = net.SplitHostPort(address)
	return b.network.Listen(network, ":"+b.port)
}

// answerShortPolls has a fetch that would wait a millisecond not wait at all. That is how
// a client that must not wait in virtual time asks for it, since zero is seldom allowed.
func answerShortPolls(request kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive // kfake's signature
	if fetch := request.(*kmsg.FetchRequest); fetch.MaxWaitMillis == 1 {
		fetch.MaxWaitMillis = 0
	}
	return nil, nil, false
}

// dropTheDead ends the sessions of dead members when another joins their group. Kafka would
// have the join wait for them to time out, and clients hold a mutex through that wait.
func (b *Broker) dropTheDead(request kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive // kfake's signature
	leave := kmsg.NewPtrLeaveGroupRequest()
	leave.Version, leave.Group = 3, request.(*kmsg.JoinGroupRequest).Group
	if group := b.cluster.GroupInfo(leave.Group); group != nil {
		for _, m := range group.Members {
			if m.InstanceID == nil && b.network.Gone(m.ClientHost) {
				leave.Members = append(leave.Members, kmsg.LeaveGroupRequestMember{MemberID: m.MemberID})
			}
		}
	}
	if len(leave.Members) > 0 {
		b.cluster.SleepControl(func() {
			// If this fails, the broker is closing.
			if c, err := b.connect(); err == nil {
				_, _ = call[*kmsg.LeaveGroupResponse](c, leave)
				c.Close()
			}
		})
	}
	return nil, nil, false
}

// Addr is an address for the clients' lists of brokers.
func (b *Broker) Addr() string { return "localhost:" + b.port }

// Cluster returns the fake itself, for faults and checks of your own. Use it only inside
// the bubble, as with [bubble.Do].
func (b *Broker) Cluster() *kfake.Cluster { return b.cluster }

// do calls f inside the bubble, and fails the test with its error.
func (b *Broker) do(call string, f func() error) {
	b.t.Helper()
	var err error
	bubble.Do(b.h, func() { err = f() })
	if err != nil {
		b.t.Fatalf("kafkatest: %s: %v", call, err)
	}
}

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// partitions counts a topic's, and makes the topic if it is new.
func (b *Broker) partitions(topic string) (int, error) {
	if !topicName.MatchString(topic) {
		return 0, fmt.Errorf("topic %q: Kafka allows up to 249 ASCII letters, digits, dots, hyphens and underscores", topic)
	}
	if err := b.cluster.CreateTopic(topic, 0, nil); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return 0, fmt.Errorf("topic %q: %w", topic, err)
	}
	return len(b.cluster.PartitionInfos(topic)), nil
}
