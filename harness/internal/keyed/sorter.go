package keyed

import (
	"reflect"
	"slices"
	"sort"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// sorter is batch mode's way in. It holds all of a subtask's keyed records, and
// then delivers them key by key, in the order first seen, and by event time.
// Flink promises no order among keys, or among records of one time, so an Explorer varies both.
type sorter struct {
	operator *Operator
	task     *task
	entries  []entry
	counts   [2]int
	chunks   [2][]reflect.Value // each input's records, in slices of chunkSize
}

const chunkSize = 256

type entry struct {
	at    int64
	key   Key
	place int32 // twice the record's number within its input, plus the input
}

// OnRecord implements Taker.
func (s *sorter) OnRecord(input int, key Key, record any, at int64) {
	if len(s.entries) == cap(s.entries) {
		s.entries = slices.Grow(s.entries, len(s.entries))
	}
	v, place := reflect.ValueOf(record).Elem(), int32(2*s.counts[input]+input)
	if s.counts[input]%chunkSize == 0 {
		s.chunks[input] = append(s.chunks[input], reflect.MakeSlice(reflect.SliceOf(v.Type()), chunkSize, chunkSize))
	}
	s.held(place).Set(v)
	s.entries = append(s.entries, entry{at, key, place})
	s.counts[input]++
}

func (s *sorter) held(place int32) reflect.Value {
	return s.chunks[place%2][place/2/chunkSize].Index(int(place / 2 % chunkSize))
}

// release runs at the final watermark, the only one in batch mode.
func (s *sorter) release() {
	o, subtask := s.operator, s.task.subtask
	groups, explored := s.byKey(), o.Node.Runtime.Explorer != nil
	for g := range groups {
		if explored {
			s.anyKey(groups[g:])
		}
		records := groups[g]
		key := records[0].key
		sort.SliceStable(records, func(a, b int) bool { return records[a].at < records[b].at })
		subtask.Watermark = millis.None
		for i := range records {
			if explored {
				s.anyTied(records[i:])
			}
			e := records[i]
			record := s.held(e.place).Addr().Interface()
			o.input = int(e.place % 2)
			o.Node.Begin(subtask.Index, record)
			o.logic.OnRecord(o.input, key, record, e.at)
			o.Node.End()
		}
		subtask.Watermark = millis.End
		s.task.endKey()
	}
	s.chunks = [2][]reflect.Value{}
}

// anyKey moves the key that the Explorer chooses to the front.
func (s *sorter) anyKey(groups [][]entry) {
	o := s.operator
	keys := make([]any, min(len(groups), schedule.MaxTied))
	for i := range keys {
		keys[i] = o.Value(groups[i][0].key).Interface()
	}
	schedule.Pull(o.Node.Runtime.Explorer, groups[:len(keys)], func(i int) string { return s.next("the records of " + why.Key(keys[i])) })
}

// anyTied moves the record that the Explorer chooses, of those at the first one's time, to the front.
func (s *sorter) anyTied(records []entry) {
	var tied []reflect.Value
	for _, e := range records[:min(len(records), schedule.MaxTied)] {
		if e.at == records[0].at {
			tied = append(tied, s.held(e.place))
		}
	}
	schedule.Pull(s.operator.Node.Runtime.Explorer, records[:len(tied)], func(i int) string {
		return s.next(show.Brief(tied[i].Interface()) + ", of the records with its key and time,")
	})
}

// next words a choice of the Explorer's.
func (s *sorter) next(what string) string {
	return s.operator.Node.Label() + ": batch mode's sort puts " + what + " next"
}

// byKey takes the entries, and groups them by key in the order first seen.
func (s *sorter) byKey() (groups [][]entry) {
	entries, sizes := s.entries, make([]int32, len(s.operator.cells))
	s.entries = nil
	for _, e := range entries {
		sizes[e.key]++
	}
	room, group := make([]entry, len(entries)), make([]int32, len(sizes))
	for _, e := range entries {
		if size := sizes[e.key]; size > 0 {
			group[e.key], sizes[e.key] = int32(len(groups)), 0
			groups, room = append(groups, room[:0:size]), room[size:]
		}
		groups[group[e.key]] = append(groups[group[e.key]], e)
	}
	return groups
}
