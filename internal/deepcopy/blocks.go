package deepcopy

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
)

// A block is the memory that a reference leads to.
type block struct {
	from, copy place
	size       uintptr
	elem       *plan // of the values in it, or of the map that it is
	index      int   // of the value that leads to it
	isMap      bool
	claim      claim
	pos        position
}

func (b *block) end() uintptr { return b.from.address() + b.size }
func (b *block) count() int   { return int(b.size / b.elem.size) }

// A claim is what a reference asks for its block.
type claim uint8

const (
	owned    claim = iota // copy it
	borrowed              // leave it, unless it lies within a block that is copied
	pinned                // leave it, and every block that overlaps it: a map's key depends on it
	stateKey              // as pinned, for the key of a piece of state
)

const (
	quickBlocks = 128 // the quick pass compares each block with all before it
	maxDepth    = 256 // deeper work waits in a list, so that a long chain needs no long stack
)

// errTangled is how the quick pass gives up.
var errTangled = new(Uncopyable)

// reach handles the reference in slot, which leads to n values in a row.
func (w *walker) reach(slot place, elem *plan, n int, c claim, pos position) *Uncopyable {
	if slot.load().isNil() || n == 0 || elem.size == 0 {
		return nil
	}
	return w.reachBlock(slot, block{from: slot.load(), size: uintptr(n) * elem.size, elem: elem.innermost(), claim: c, pos: pos})
}

func (w *walker) reachBlock(slot place, b block) *Uncopyable {
	switch {
	case b.pos == inKey && b.claim == owned: // a slice or map within an error, which stays as it is
	case w.pass == quick:
		return w.copyAtOnce(slot, &b)
	case w.pass == surveying:
		b.index = w.index
		return w.list(b)
	default:
		at := b.from.address()
		i := sort.Search(len(w.blocks), func(i int) bool { return w.blocks[i].end() > at })
		if i < len(w.blocks) && w.blocks[i].from.address() <= at && w.blocks[i].claim == owned {
			slot.store(w.blocks[i].copy.plus(at - w.blocks[i].from.address()))
		}
	}
	return nil
}

func (w *walker) copyAtOnce(slot place, b *block) *Uncopyable {
	if b.claim == pinned || len(w.blocks) == quickBlocks {
		return errTangled
	}
	for _, met := range [...][]block{w.few[:w.used], w.blocks} {
		for i := range met {
			if m := &met[i]; m.from.address() < b.end() && b.from.address() < m.end() {
				if m.from != b.from || m.size != b.size || m.claim != b.claim {
					return errTangled
				}
				slot.store(m.copy)
				return nil
			}
		}
	}
	b.allocate()
	if w.used < len(w.few) {
		w.few[w.used] = *b
		w.used++
	} else {
		w.blocks = append(w.blocks, *b)
	}
	slot.store(b.copy)
	return w.fill(b)
}

// allocate makes a shallow copy of an owned block, or an empty map.
func (b *block) allocate() {
	switch {
	case b.claim != owned:
		b.copy = b.from
	case b.isMap:
		b.copy = placeOf(reflect.MakeMapWithSize(b.elem.typ, b.elem.mapAt(b.from).Len()))
	default:
		b.copy = b.elem.clone(b.from, b.count())
	}
}

// fill makes the shallow copy of an owned block deep.
func (w *walker) fill(b *block) *Uncopyable {
	switch {
	case b.claim != owned:
		return nil
	case b.isMap:
		return w.walkMap(b.elem, b.elem.mapAt(b.from), b.elem.mapAt(b.copy), b.pos)
	}
	return w.walkEach(b.elem, b.copy, b.count(), b.pos)
}

// survey is what a walker needs only while it lists blocks.
type survey struct {
	strict  bool // what cannot be copied is refused
	pinning bool // all that it reaches is pinned
	index   int  // of the value being walked
	depth   int
	entered map[ending]uintptr // the lowest address walked
	waiting []block            // too deep to enter yet
	spare   []block            // slices with their spare capacity
}

// Slices of one array often end together, and the array is walked only once.
type ending struct {
	end  uintptr
	elem *plan
}

// copyGraph makes n shallow copies deep, whatever their shape.
func (w *walker) copyGraph(p *plan, at place, n int) *Uncopyable {
	w.pass, w.survey = surveying, &survey{strict: w.state, entered: map[ending]uintptr{}}
	for i := range n {
		w.index = i
		if err := cmp.Or(w.walk(p, at.plus(uintptr(i)*p.size), whole), w.drain()); err != nil {
			err.Index = i
			return err
		}
	}
	// Nothing is refused from here on: spare capacity holds leftovers, and keys stay.
	w.strict = false
	for i := 0; i < len(w.spare); i++ {
		w.index = w.spare[i].index
		_, _ = w.list(w.spare[i]), w.drain()
	}
	w.pinTargets()
	w.pinKeys()
	if err := w.merge(); err != nil && w.state {
		return err
	}

	w.pass = relocating
	for i := range w.blocks {
		w.blocks[i].allocate()
	}
	for i := range w.blocks {
		_ = w.fill(&w.blocks[i])
	}
	return w.walkEach(p, at, n, whole)
}

func (w *walker) list(b block) *Uncopyable {
	enter := b.claim == owned || w.pinning && b.claim == pinned
	if enter && w.pinning {
		b.claim = pinned
	}
	if !enter || b.elem.flat {
		w.blocks = append(w.blocks, b)
		return nil
	}
	lowest, again := w.entered[ending{b.end(), b.elem}]
	if again && lowest <= b.from.address() {
		return nil
	}
	w.entered[ending{b.end(), b.elem}] = b.from.address()
	w.blocks = append(w.blocks, b)
	if again {
		b.size = lowest - b.from.address()
	}
	if w.depth == maxDepth {
		w.waiting = append(w.waiting, b)
		return nil
	}
	return w.enter(b)
}

func (w *walker) enter(b block) (err *Uncopyable) {
	w.depth++
	switch pos := min(b.pos, inField); {
	case !b.isMap:
		err = w.walkEach(b.elem, b.from, b.count(), pos)
	case !b.elem.key.flat || !b.elem.elem.flat:
		err = w.walkMap(b.elem, b.elem.mapAt(b.from), reflect.Value{}, pos)
	}
	w.depth--
	return err
}

func (w *walker) drain() *Uncopyable {
	for len(w.waiting) > 0 {
		b := w.waiting[len(w.waiting)-1]
		w.waiting = w.waiting[:len(w.waiting)-1]
		if err := w.enter(b); err != nil {
			return err
		}
	}
	return nil
}

// pinTargets pins all that the keys of maps lead to. Otherwise a key would lead to
// the original of a value while the rest of the copy led to another.
func (w *walker) pinTargets() {
	w.pinning = true
	clear(w.entered)
	for _, b := range w.blocks {
		if b.claim == pinned {
			w.index = b.index
			_, _ = w.list(b), w.drain()
		}
	}
	w.pinning = false
}

func (w *walker) pinKeys() {
	if !w.keys.IsValid() {
		return
	}
	listed := len(w.blocks)
	_ = w.walkEach(planOf(w.keys.Type().Elem()), placeOf(w.keys), w.keys.Len(), inKey)
	for i := listed; i < len(w.blocks); i++ {
		w.blocks[i].claim = stateKey
	}
}

// merge sorts the blocks, and makes one of each group that overlaps. Blocks that
// no one type describes, which only package unsafe can make, are pinned and reported.
func (w *walker) merge() (err *Uncopyable) {
	slices.SortFunc(w.blocks, func(a, b block) int {
		if a.from != b.from {
			return cmp.Compare(a.from.address(), b.from.address())
		}
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.claim, b.claim), a.index-b.index)
	})
	merged := w.blocks[:0]
	for _, b := range w.blocks {
		if len(merged) == 0 || merged[len(merged)-1].end() <= b.from.address() {
			merged = append(merged, b)
			continue
		}
		outer := &merged[len(merged)-1]
		if b.end() > outer.end() && b.elem != outer.elem {
			err = &Uncopyable{Index: b.index, What: "memory that is both " + outer.elem.typ.String() + " and " + b.elem.typ.String()}
			outer.claim, b.claim = pinned, pinned
			merged = append(merged, b)
			continue
		}
		outer.size = max(outer.end(), b.end()) - outer.from.address()
		if outer.claim == stateKey && b.claim != stateKey {
			outer.claim, outer.index = pinned, b.index
		} else if outer.claim != stateKey && b.claim >= pinned {
			outer.claim = pinned
		}
	}
	w.blocks = merged
	return err
}

// watched returns the blocks that the copy shares with the original values.
func (w *walker) watched() (shared []block) {
	for _, b := range w.blocks {
		if (b.claim == borrowed || b.claim == pinned) && !b.isMap {
			shared = append(shared, b)
		}
	}
	sort.SliceStable(shared, func(i, j int) bool {
		a, b := &shared[i], &shared[j]
		return cmp.Or(a.index-b.index, cmp.Compare(a.elem.typ.String(), b.elem.typ.String())) < 0
	})
	return shared
}
