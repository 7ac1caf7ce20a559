package kafkatest

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Committed returns a group's committed offset for each partition of a topic, or -1 for
// one that has none. As in Kafka, it is the offset of the next record to read.
func (b *Broker) Committed(group, topic string) (offsets []int64) {
	b.t.Helper()
	b.ask("Committed", topic, func(partitions []*kfake.PartitionInfo) error {
		offsets = committed(b.cluster.GroupInfo(group), topic, len(partitions))
		return nil
	})
	return offsets
}

// Lag counts the records of a topic that come at or after a group's committed offsets.
// Transaction markers, and records of aborted or open transactions, do not count.
func (b *Broker) Lag(group, topic string) (lag int) {
	b.t.Helper()
	b.ask("Lag", topic, func(partitions []*kfake.PartitionInfo) (err error) {
		lag, err = b.lag(b.cluster.GroupInfo(group), topic, partitions)
		return err
	})
	return lag
}

// Assignments returns, for each member of a group, the partitions of a topic that it has,
// in order. A member that has been killed counts until its session times out or
// another joins.
func (b *Broker) Assignments(group, topic string) (members [][]int32) {
	b.t.Helper()
	b.ask("Assignments", topic, func([]*kfake.PartitionInfo) error {
		if info := b.cluster.GroupInfo(group); info != nil {
			for _, m := range info.Members {
				members = append(members, slices.Sorted(slices.Values(m.Assignment[topic])))
			}
		}
		slices.SortFunc(members, slices.Compare)
		return nil
	})
	return members
}

// ask is a read: it first lets the pipeline start and catch up.
func (b *Broker) ask(call, topic string, f func([]*kfake.PartitionInfo) error) {
	b.t.Helper()
	b.group.Sync()
	b.do(call, func() error {
		partitions := b.cluster.PartitionInfos(topic)
		if len(partitions) == 0 {
			return fmt.Errorf("there is no topic %q; pass the group first, and then the topic", topic)
		}
		return f(partitions)
	})
}

func committed(group *kfake.GroupInfo, topic string, partitions int) []int64 {
	offsets := slices.Repeat([]int64{-1}, partitions)
	if group != nil {
		for i, commit := range group.Commits[topic] {
			offsets[i] = commit.Offset
		}
	}
	return offsets
}

func (b *Broker) lag(group *kfake.GroupInfo, topic string, partitions []*kfake.PartitionInfo) (int, error) {
	offsets, behind := committed(group, topic, len(partitions)), false
	for _, p := range partitions {
		offsets[p.Partition] = min(max(offsets[p.Partition], p.LogStartOffset), p.HighWatermark)
		behind = behind || offsets[p.Partition] < p.HighWatermark
	}
	if !behind {
		return 0, nil
	}
	records, err := b.admin.fetch(topic, offsets, 0)
	return len(records), err
}
