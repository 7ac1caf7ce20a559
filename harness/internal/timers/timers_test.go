package timers

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The service is checked against a sorted slice, with bursts large enough to
// take each path: the line, the heap, the merge and the sweep.
func TestServiceAgreesWithASortedList(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var (
			s      Service[int]
			sets   = make([]Set[int], 1+rng.IntN(40))
			model  [2][]Timer[int]
			ticket uint64
			now    int64
		)
		for range 200 {
			d := Domain(rng.IntN(2))
			for range rng.IntN(1 << rng.IntN(8)) {
				set, at := &sets[rng.IntN(len(sets))], now+rng.Int64N(200)
				has := slices.ContainsFunc(model[d], func(t Timer[int]) bool { return t.Set == set && t.At == at })
				if set.Has(d, at) != has {
					t.Fatalf("seed %d: Has(%v, %d) is %v", seed, d, at, !has)
				}
				if !has {
					s.Add(set, d, at, ticket)
					model[d] = append(model[d], Timer[int]{at, ticket, set})
					ticket++
				}
			}
			for n := rng.IntN(len(model[d]) + 1); n > 0 && seed%2 == 0; n-- {
				i := rng.IntN(len(model[d]))
				s.Delete(model[d][i].Set, d, model[d][i].At)
				model[d] = slices.Delete(model[d], i, i+1)
			}
			if set := &sets[rng.IntN(len(sets))]; rng.IntN(10) == 0 {
				s.DeleteAll(set)
				for d := range model {
					model[d] = slices.DeleteFunc(model[d], func(t Timer[int]) bool { return t.Set == set })
				}
			}
			now += rng.Int64N(30)
			slices.SortFunc(model[d], Timer[int].Compare)
			for ; len(model[d]) > 0 && model[d][0].At <= now; model[d] = model[d][1:] {
				if got, ok := s.Pop(d, now); !ok || got != model[d][0] {
					t.Fatalf("seed %d: popped %v, %v; want %v", seed, got, ok, model[d][0])
				}
			}
			if got, ok := s.Pop(d, now); ok {
				t.Fatalf("seed %d: popped %v, which is not due or not set", seed, got)
			}
		}
	}
}

func TestCancelledTimersDoNotPileUp(t *testing.T) {
	var s Service[int]
	var set Set[int]
	for i := range int64(10_000) {
		s.Delete(&set, Event, i-1)
		s.Add(&set, Event, i, uint64(i))
	}
	if q := &s.queues[Event]; len(q.line)+len(q.heap)+len(q.loose) > 100 {
		t.Errorf("one timer takes %d entries", len(q.line)+len(q.heap)+len(q.loose))
	}
}
