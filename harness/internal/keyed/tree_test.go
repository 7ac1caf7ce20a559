package keyed

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSlotsAgreeWithASortedList(t *testing.T) {
	type slot = Slot[int, int]
	rng := rand.New(rand.NewPCG(1, 0))
	var (
		st    Store[int, int]
		c     Cell[int, int]
		model []*slot
	)
	at := func(i int) *slot {
		if i < 0 || i >= len(model) {
			return nil
		}
		return model[i]
	}
	for range 20_000 {
		id := rng.Int64N(120) - 60
		i, found := slices.BinarySearchFunc(model, id, func(s *slot, id int64) int { return int(s.ID - id) })
		before := at(i - 1)
		if found {
			before = at(i)
		}
		switch rng.IntN(4) {
		case 0:
			s, created := st.Slot(&c, id)
			if created == found || found && s != model[i] {
				t.Fatalf("Slot(%d) created: %v, though found: %v", id, created, found)
			}
			if created {
				model = slices.Insert(model, i, s)
			}
		case 1:
			if found {
				st.Remove(model[i])
				model = slices.Delete(model, i, i+1)
			}
		case 2:
			if got := c.AtOrBefore(id); got != before {
				t.Fatalf("AtOrBefore(%d) is wrong", id)
			}
		default:
			if got := c.AtOrAfter(id); got != at(i) {
				t.Fatalf("AtOrAfter(%d) is wrong", id)
			}
		}
		var walked, stack []*slot
		c.walk(&stack, func(s *slot) bool { walked = append(walked, s); return true })
		if !slices.Equal(walked, model) {
			t.Fatalf("walked %d slots, want the %d of the model in order", len(walked), len(model))
		}
	}
}
