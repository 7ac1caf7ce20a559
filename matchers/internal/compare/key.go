package compare

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/testsink"
)

// KeyFunc is a user's key function with its types hidden.
type KeyFunc struct {
	Func any
	// Apply, if not nil, calls Func sooner than reflection does. It takes pointers to a value and to its key.
	Apply func(value, key any)
}

// keys numbers the keys of both sides, so that equal keys have one number.
type keys struct {
	of        []int32 // for the values that Comparison.value numbers
	want, got []int32 // its two parts
	count     int     // exceeds every number
	complete  bool    // the search for keys that only a method or an option finds equal was not cut short
	distinct  actual.Output
}

const plainKeys = "have the key function return a key that needs no Equal method or option, such as a string"

func (k *keys) text(number int32) string { return show.Brief(k.distinct.Value(int(number))) }

func (c *Comparison) numberKeys(f *KeyFunc) (*keys, error) {
	fn := reflect.ValueOf(f.Func)
	switch {
	case fn.Kind() != reflect.Func || fn.Type().NumIn() != 1 || fn.Type().NumOut() != 1 || fn.Type().IsVariadic():
		return nil, fmt.Errorf("the key function must take a record's value and return its key, but it is a %T", f.Func)
	case fn.IsNil():
		return nil, errors.New("the key function is nil")
	case fn.Type().In(0) != c.got.Type():
		return nil, fmt.Errorf("the key function takes a %v, but the records are of type %v", fn.Type().In(0), c.got.Type())
	}
	// Each key is made in the slot after the distinct ones so far, and stays there if it is new.
	numbers := make([]int32, c.wants+c.gots)
	list := reflect.MakeSlice(reflect.SliceOf(fn.Type().Out(0)), len(numbers), len(numbers))
	refs, byHash, count := equal.Elements(list), map[uint64]int32{}, 0
	same := equal.New(fn.Type().Out(0), nil)
	same.SameNaN = true
	for i := range numbers {
		if err := c.keyOf(i, f, list.Index(count)); err != nil {
			return nil, fmt.Errorf("expected element %d: %w", i, err)
		}
		key := refs.At(count)
		_, hash := same.Hash(key)
		number, known := byHash[hash]
		for known && !same.Equal(refs.At(int(number)), key) {
			if !same.EqualsItself(key) {
				return nil, fmt.Errorf("the key %s is not equal to itself", show.Brief(same.Value(key).Interface()))
			}
			hash++
			number, known = byHash[hash]
		}
		if !known {
			number, byHash[hash], count = int32(count), int32(count), count+1
		}
		numbers[i] = number
	}
	k := &keys{numbers, numbers[:c.wants], numbers[c.wants:], count, true, actual.Values(list.Slice(0, count))}
	if !same.Transitive() || c.options != nil {
		c.mergeKeys(k)
	}
	return k, nil
}

// keyOf sets key to that of the value that c.value numbers i.
func (c *Comparison) keyOf(i int, f *KeyFunc, key reflect.Value) error {
	switch value := c.value(i); {
	case i < c.wants && c.elements != nil && c.elements[i].pins&Key != 0:
		given := reflect.ValueOf(c.elements[i].key)
		if !given.IsValid() || !given.Type().AssignableTo(key.Type()) {
			return fmt.Errorf("its key is of type %T, but the key function returns %v", c.elements[i].key, key.Type())
		}
		key.Set(given)
	case !value.Valid():
		return errors.New("a matcher has no key; give it one with EmittedForKey")
	case f.Apply != nil:
		f.Apply(c.equal.Value(value).Addr().Interface(), key.Addr().Interface())
	default:
		key.Set(reflect.ValueOf(f.Func).Call([]reflect.Value{c.equal.Value(value)})[0])
	}
	return nil
}

// mergeKeys gives one number to keys that look different, but that a method or
// an option finds equal. It looks harder if some key is on one side only.
func (c *Comparison) mergeKeys(k *keys) {
	numbers, sides, budget := k.of, make([]uint8, k.count), reportBudget
	for i, number := range numbers {
		if i < c.wants {
			sides[number] |= 1
		} else {
			sides[number] |= 2
		}
	}
	merged := make([]int32, k.count)
	for number := range merged {
		if merged[number] = int32(number); sides[number] != 3 {
			budget = verdictBudget
		}
	}
	among, _ := New(reflect.Value{}, k.distinct, nil, c.options) // only elements and keys can be refused
	among.ofKeys, among.equal.SameNaN = true, true
	earlier, repeats, complete := among.repeats(budget, budget)
	for i, number := range repeats {
		merged[number] = merged[earlier[i]]
	}
	for i, number := range numbers {
		numbers[i] = merged[number]
	}
	k.complete = complete
}

// Last returns the last record of each key, in each window if perWindow is set.
func (c *Comparison) Last(perWindow bool) (actual.Output, error) {
	if !c.keys.complete {
		return actual.Output{}, c.undecided(plainKeys)
	}
	type group struct {
		key        int32
		start, end int64
	}
	groupOf := func(g int) group {
		if w := c.got.Stamp(g).Window; perWindow {
			return group{c.keys.got[g], w.Start.UnixMilli(), w.End.UnixMilli()}
		}
		return group{key: c.keys.got[g]}
	}
	last := map[group]int{}
	for g := range c.gots {
		last[groupOf(g)] = g
	}
	kept, later := make([]bool, c.got.Len()), map[int32][]testsink.Window{}
	for g := len(kept) - 1; g >= 0; g-- {
		group, w := groupOf(g), c.got.Stamp(g).Window
		if kept[g] = last[group] == g && (!perWindow || !outgrown(w, later[group.key])); kept[g] && w.Firing > 0 {
			later[group.key] = append(later[group.key], w)
		}
	}
	return c.got.Select(func(g int) bool { return kept[g] }), nil
}

// outgrown reports whether w is an early firing of a session that one of the later firings,
// which are listed last first, went on from.
func outgrown(w testsink.Window, later []testsink.Window) bool {
	for i := len(later) - 1; i >= 0 && w.Timing == testsink.Early; i-- {
		if next := later[i]; next.Firing > w.Firing && !next.Start.After(w.Start) && !next.End.Before(w.End) {
			return true
		}
	}
	return false
}
