package keyed

// A key's slots form a splay tree. Streams touch the same or the next window
// again and again, which it serves in constant time, and any other order of
// arrival costs a logarithm.

// splay returns the new root: the slot with this ID, or else a neighbour of it.
func splay[K comparable, V any](t *Slot[K, V], id int64) *Slot[K, V] {
	var lesser, greater *Slot[K, V]
	lesserEnd, greaterEnd := &lesser, &greater
	for {
		switch {
		case id < t.ID && t.left != nil:
			if child := t.left; id < child.ID && child.left != nil {
				t.left, child.right = child.right, t
				t = child
			}
			*greaterEnd, greaterEnd, t = t, &t.left, t.left
		case id > t.ID && t.right != nil:
			if child := t.right; id > child.ID && child.right != nil {
				t.right, child.left = child.left, t
				t = child
			}
			*lesserEnd, lesserEnd, t = t, &t.right, t.right
		default:
			*lesserEnd, *greaterEnd = t.left, t.right
			t.left, t.right = lesser, greater
			return t
		}
	}
}

// insert makes slot the root. The old root is a neighbour of it.
func (c *Cell[K, V]) insert(slot *Slot[K, V]) {
	switch t := c.root; {
	case t == nil:
	case slot.ID < t.ID:
		slot.left, slot.right, t.left = t.left, t, nil
	default:
		slot.left, slot.right, t.right = t, t.right, nil
	}
	c.root = slot
}

func (c *Cell[K, V]) remove(slot *Slot[K, V]) {
	if c.root != slot {
		splay(c.root, slot.ID)
	}
	c.root = slot.right
	if slot.left != nil {
		c.root = splay(slot.left, slot.ID)
		c.root.right = slot.right
	}
	slot.left, slot.right = nil, nil
}

// AtOrBefore returns the slot with the greatest ID not above id, or nil.
func (c *Cell[K, V]) AtOrBefore(id int64) *Slot[K, V] {
	if c.root == nil {
		return nil
	}
	t := splay(c.root, id)
	if c.root = t; t.ID <= id {
		return t
	}
	if t.left != nil {
		t.left = splay(t.left, id)
	}
	return t.left
}

// AtOrAfter returns the slot with the least ID not below id, or nil.
func (c *Cell[K, V]) AtOrAfter(id int64) *Slot[K, V] {
	if c.root == nil {
		return nil
	}
	t := splay(c.root, id)
	if c.root = t; t.ID >= id {
		return t
	}
	if t.right != nil {
		t.right = splay(t.right, id)
	}
	return t.right
}

// Recent returns the slot that was last looked up or one beside it, or nil if
// there is none. c may be nil.
func (c *Cell[K, V]) Recent() *Slot[K, V] {
	if c == nil {
		return nil
	}
	return c.root
}

// walk yields the slots by ID and leaves the tree as it is. It reuses stack.
func (c *Cell[K, V]) walk(stack *[]*Slot[K, V], yield func(*Slot[K, V]) bool) bool {
	for t := c.root; t != nil || len(*stack) > 0; t = t.right {
		for ; t != nil; t = t.left {
			*stack = append(*stack, t)
		}
		last := len(*stack) - 1
		t, *stack = (*stack)[last], (*stack)[:last]
		if !yield(t) {
			return false
		}
	}
	return true
}
