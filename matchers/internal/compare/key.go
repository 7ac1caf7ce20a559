package compare

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/streamtest/streamtest/internal/show"
)

// KeyFunc is a user's key function with its types hidden.
type KeyFunc func(c *Comparison) (*keys, error)

// keys numbers the distinct keys of both sides, from 0.
type keys struct {
	want, got []int32
	count     int
	text      func(number int32) string
}

// By hides the types of key.
func By[V any, K comparable](key func(V) K) KeyFunc {
	return func(c *Comparison) (*keys, error) {
		if key == nil {
			return nil, errors.New("the key function is nil")
		}
		if takes := reflect.TypeFor[V](); takes != c.got.Type() {
			return nil, fmt.Errorf("the key function takes a %v, but the records are of type %v", takes, c.got.Type())
		}
		n := numbering[K]{numbers: map[K]int32{}}
		of := func(p unsafe.Pointer) K { return key(*(*V)(p)) }
		k := &keys{want: make([]int32, c.wants), got: make([]int32, c.gots)}
		for w := range k.want {
			wanted, err := keyOfWant(c, w, of)
			if err != nil {
				return nil, fmt.Errorf("expected element %d: %w", w, err)
			}
			k.want[w] = n.number(wanted)
		}
		for g := range k.got {
			k.got[g] = n.number(of(c.got.Pointer(g)))
		}
		k.count, k.text = len(n.keys), func(number int32) string { return show.Brief(n.keys[number]) }
		return k, n.err
	}
}

func keyOfWant[K comparable](c *Comparison, w int, of func(unsafe.Pointer) K) (key K, err error) {
	if c.elements != nil && c.elements[w].pins&Key != 0 {
		key, ok := c.elements[w].key.(K)
		if !ok {
			err = fmt.Errorf("its key is of type %T, but the key function returns %v", c.elements[w].key, reflect.TypeFor[K]())
		}
		return key, err
	}
	if value := c.wantValue(w); value != nil {
		return of(value), nil
	}
	return key, errors.New("a matcher has no key; give it one with EmittedForKey")
}

type numbering[K comparable] struct {
	numbers map[K]int32
	keys    []K
	err     error
}

func (n *numbering[K]) number(key K) int32 {
	number, known := n.numbers[key]
	if !known {
		if itself := key; key != itself {
			n.err = fmt.Errorf("the key %s is not equal to itself", show.Brief(key))
			return 0
		}
		number = int32(len(n.keys))
		n.numbers[key], n.keys = number, append(n.keys, key)
	}
	return number
}
