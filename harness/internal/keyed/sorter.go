package keyed

import (
	"cmp"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/grow"
	"github.com/streamtest/streamtest/internal/millis"
)

// sorter is batch mode's wire. It holds all of a subtask's keyed records, and
// then delivers them key by key, in the order first seen, and by event time.
type sorter[K comparable] struct {
	node    *flow.Node
	groups  map[K]int32
	sizes   []int32
	entries []entry
	inputs  []func(index int32)
}

type entry struct {
	at    int64
	group int32
	index int32 // twice the place in its input's buffer, plus the input
}

// sortBefore returns the port that holds records for port.
func sortBefore[K comparable, T any](s *sorter[K], key func(T) K, port flow.Emit[T]) flow.Emit[T] {
	type record struct {
		value T
		stamp flow.Stamp
	}
	const chunk = 1024
	var held [][]record
	count, input := int32(0), int32(len(s.inputs))
	s.inputs = append(s.inputs, func(index int32) {
		r := &held[index/chunk][index%chunk]
		port(r.value, r.stamp)
	})
	return func(v T, stamp flow.Stamp) {
		done := false
		defer flow.BlameUnless(&done, s.node, v)
		s.entries = grow.Append(s.entries, entry{stamp.At, s.group(key(v)), 2*count + input})
		if count%chunk == 0 {
			held = append(held, make([]record, 0, min(count+4, chunk)))
		}
		held[count/chunk] = append(held[count/chunk], record{v, stamp})
		count++
		done = true
	}
}

func (s *sorter[K]) group(key K) int32 {
	group, ok := s.groups[key]
	if !ok {
		checkKey(s.node, key)
		group = int32(len(s.sizes))
		s.groups[key], s.sizes = group, grow.Append(s.sizes, 0)
	}
	s.sizes[group]++
	return group
}

// release runs at the final watermark, the only one in batch mode.
func (s *sorter[K]) release(subtask *flow.Subtask, stores []Timed) {
	ends, start := s.sizes, int32(0)
	for group, size := range s.sizes {
		ends[group], start = start, start+size
	}
	sorted := make([]entry, len(s.entries))
	for _, e := range s.entries {
		place := ends[e.group]
		ends[e.group]++
		e.group = place // from here on it breaks ties, by order of arrival
		sorted[place] = e
	}
	s.entries, s.groups, start = nil, nil, 0
	for _, end := range ends {
		records := sorted[start:end]
		start = end
		slices.SortFunc(records, func(a, b entry) int {
			if a.at != b.at {
				return cmp.Compare(a.at, b.at)
			}
			return int(a.group - b.group)
		})
		subtask.Watermark = millis.None
		for _, e := range records {
			s.inputs[e.index%2](e.index / 2)
		}
		subtask.Watermark = millis.End
		for _, st := range stores {
			st.endKey()
		}
	}
}
