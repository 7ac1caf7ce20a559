package keyed

// index finds a key's cell. The zero value is empty.
type index[K comparable, V any] struct{ cells map[K]*Cell[K, V] }

func (x *index[K, V]) find(key K) *Cell[K, V] { return x.cells[key] }

func (x *index[K, V]) add(c *Cell[K, V]) {
	if x.cells == nil {
		x.cells = map[K]*Cell[K, V]{}
	}
	x.cells[c.Key] = c
}

func (x *index[K, V]) remove(c *Cell[K, V]) { delete(x.cells, c.Key) }
