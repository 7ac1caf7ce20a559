package pairing

import "math/bits"

// index chains the gots that share a hash. A link holds a got's index plus
// one, so that zeroed memory is empty chains. Go's map in its place makes a match of a
// million records twice as slow, and sorting makes smaller ones a third slower.
type index struct {
	slots []slot // open addressing; a slot stays in use when its chain empties
	next  []link
}

type link int32

type slot struct {
	tag  uint32 // never 0 when in use
	head link
}

func (l link) got() int { return int(l) - 1 }

// newIndex chains, in the order given, the gots for which skip is 0 or absent.
func newIndex(n int, hashes []uint64, o order, skip []link) index {
	size := 2
	if hashes != nil {
		size = 1 << bits.Len(uint(n+n/2+1))
	}
	x := index{make([]slot, size), make([]link, n)}
	for i := n - 1; i >= 0; i-- {
		g := o.at(i)
		if skip != nil && skip[g] != 0 {
			continue
		}
		var h uint64
		if hashes != nil {
			h = hashes[g]
		}
		s := x.slot(h)
		s.tag, s.head, x.next[g] = tag(h), link(g+1), s.head
	}
	return x
}

func tag(h uint64) uint32 { return uint32(h>>32) | 1 }

func (x *index) slot(h uint64) *slot {
	mask := uint64(len(x.slots) - 1)
	for i := h & mask; ; i = (i + 1) & mask {
		if s := &x.slots[i]; s.tag == 0 || s.tag == tag(h) {
			return s
		}
	}
}

// chain returns the link that leads to the first got with hash h.
// Assigning *l = x.next[l.got()] takes a got out of its chain.
func (x *index) chain(h uint64) *link { return &x.slot(h).head }
