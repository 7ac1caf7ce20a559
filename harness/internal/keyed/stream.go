package keyed

import (
	"hash/maphash"

	"github.com/streamtest/streamtest/harness/internal/flow"
)

// Stream is a stream with the function that keys its records.
type Stream struct {
	From *flow.Stream
	// keyOf is the user's function, and port returns the function that takes records in by a door.
	keyOf any
	port  func(d *door) flow.Emit
	key   any // a nil *K
}

// Source is the stream before it was keyed. s may be nil.
func (s *Stream) Source() *flow.Stream {
	if s == nil {
		return (*flow.Stream)(nil).Checked()
	}
	return s.From
}

// Taker takes records whose keys have been numbered.
type Taker interface {
	// OnRecord takes a record with this key and event time. Inputs count from 0.
	OnRecord(input int, key Key, record any, at int64)
}

// door is the way of one input's records to whatever takes them for one subtask.
type door struct {
	*Store
	node           *flow.Node
	taker          Taker
	index, subtask int
	counts         int // towards Node.Took: 0 if the record is to come again by another door
}

// By keys a stream. It is the only part of a keyed operator's way in that knows K.
// Finding the key is the largest part of what a record costs, and a table that is probed
// here is quicker than a map.
//
//go:noinline
func By[K comparable, T any](from *flow.Stream, keyOf func(T) K) *Stream {
	return &Stream{from, keyOf, func(d *door) flow.Emit {
		return func(record any, stamp flow.Stamp) {
			var k K
			if v, ok := record.(*T); ok {
				n := d.node
				d.input = d.index
				n.Took += d.counts
				n.Begin(d.subtask, record)
				k = keyOf(*v)
			} else {
				k = *record.(lookup).key.(*K)
			}
			hash := uint32(maphash.Comparable(d.seed, k))
			s, key := d.Store, Key(0)
			for i := hash; s.table[i&uint32(len(s.table)-1)].key != 0; i++ {
				if e := s.table[i&uint32(len(s.table)-1)]; e.hash == hash && s.Keys.([]K)[e.key] == k {
					key = e.key
					break
				}
			}
			if key == 0 {
				if key = s.newKey(hash, record); key != 0 {
					s.Keys.([]K)[key] = k
					s.checkKey(key, k == k) //nolint:gocritic // A NaN is not equal to itself.
				}
			}
			d.taker.OnRecord(d.index, key, record, stamp.At)
			d.node.End()
		}
	}, (*K)(nil)}
}
