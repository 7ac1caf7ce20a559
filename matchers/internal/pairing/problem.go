package pairing

import (
	"cmp"
	"slices"
	"sort"
)

// None stands for no element.
const None = -1

// Relation says which pairs may be made.
type Relation interface {
	Match(want, got int) bool
	// Twins reports that two wants match the same gots. It may miss that.
	Twins(a, b int) bool
}

// Problem is what there is to pair.
type Problem struct {
	Relation    Relation
	Wants, Gots int
	// Hints are tried in order, and propose pairs.
	Hints []Hashes
	// Sure is the same on both sides of every pair that matches.
	Sure Hashes
	// Family sorts wants by what their hashes cover: an index into Hashes.Gots.
	// Lower families choose first. If it is nil, all are in family 0.
	Family []uint8
	// Transitive says that any maximal matching is a maximum one, and that the
	// first hint is sure.
	Transitive bool
}

// Hashes hold a hash for each element. The zero value gives all the same one.
type Hashes struct {
	Wants []uint64
	Gots  [][]uint64 // for each family
	// Ranks, if not nil, are close on the two sides of a pair that matches.
	WantRanks, GotRanks []float64
}

func (p *Problem) families() int {
	if len(p.Family) == 0 {
		return 1
	}
	return int(slices.Max(p.Family)) + 1
}

func (p *Problem) family(want int) int {
	if p.Family == nil {
		return 0
	}
	return int(p.Family[want])
}

func (h *Hashes) want(i int) uint64 {
	if h.Wants == nil {
		return 0
	}
	return h.Wants[i]
}

func (h *Hashes) gots(family int) []uint64 {
	if h.Gots == nil {
		return nil
	}
	return h.Gots[family]
}

// order lists indexes by rank. The nil order is that of the indexes.
type order []int32

func byRank(ranks []float64) order {
	if ranks == nil {
		return nil
	}
	o := make(order, len(ranks))
	for i := range o {
		o[i] = int32(i)
	}
	sort.Slice(o, func(i, j int) bool { return cmp.Or(cmp.Compare(ranks[o[i]], ranks[o[j]]), cmp.Compare(o[i], o[j])) < 0 })
	return o
}

func (o order) at(i int) int {
	if o == nil {
		return i
	}
	return int(o[i])
}
