package deepcopy

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	clone "github.com/huandu/go-clone"
)

// survey walks values before they are copied, to find the types that go-clone
// must leave alone: it takes such rules by type, and cannot refuse a value.
type survey struct {
	flat   map[reflect.Type]bool
	shared []reflect.Type
	seen   map[address]bool
	pinned map[address]bool // pointers that are keys or errors
	// mapKeys has the pointer types in maps' keys, each with a value that has one.
	mapKeys map[reflect.Type]int

	index    int // of the value being walked
	blocks   []block
	pointers bool // some block is a pointer's
}

type address struct {
	at     uintptr
	length int
	typ    reflect.Type
}

func (s *survey) isFlat(t reflect.Type) bool {
	flat, known := s.flat[t]
	if !known {
		flat = Flat(t)
		s.flat[t] = flat
		if flat {
			s.share(t)
		}
	}
	return flat
}

// share lists the types within the flat type t that are not to be entered.
func (s *survey) share(t reflect.Type) {
	switch t.Kind() {
	case reflect.Array:
		s.isFlat(t.Elem())
	case reflect.Pointer, reflect.Struct:
		s.shared = append(s.shared, t)
	}
}

func (s *survey) walk(v reflect.Value) *Uncopyable {
	if s.isFlat(v.Type()) {
		return nil
	}
	switch v.Kind() {
	case reflect.Struct:
		return s.walkStruct(v)
	case reflect.Array:
		return s.walkElements(v)
	}
	if v.IsNil() {
		return nil
	}
	switch v.Kind() {
	case reflect.Chan:
		return &Uncopyable{What: "a channel (" + v.Type().String() + ")"}
	case reflect.Interface:
		if t := v.Elem().Type(); t.Kind() == reflect.Struct && isError(t) && t.Comparable() {
			s.shareError(t)
			return nil
		} else if t.Kind() == reflect.Pointer && isError(t) {
			s.pin(v, false)
		}
		return s.walk(v.Elem())
	case reflect.Slice:
		if s.isFlat(v.Type().Elem()) {
			s.noteBlock(v, v.Len())
			return nil
		}
		if !s.visit(v, v.Len()) {
			return nil
		}
		s.noteBlock(v, v.Len())
		return s.walkElements(v)
	}
	if !s.visit(v, 0) {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		s.noteBlock(v, 1)
		return s.walk(v.Elem())
	}
	return s.walkMap(v)
}

// shareError keeps an error that is a struct equal to its copy.
func (s *survey) shareError(t reflect.Type) {
	if !s.flat[t] {
		s.flat[t] = true
		s.share(t)
	}
}

func (s *survey) visit(v reflect.Value, length int) (first bool) {
	a := address{v.Pointer(), length, v.Type()}
	first = !s.seen[a]
	s.seen[a] = true
	return first
}

func (s *survey) walkStruct(v reflect.Value) *Uncopyable {
	if v.Type() == reflect.TypeFor[sync.Map]() && v.CanAddr() {
		return nil // go-clone copies it through its methods
	}
	if what := live(v.Type()); what != "" {
		return &Uncopyable{What: what}
	}
	for i := range v.NumField() {
		if err := s.walk(v.Field(i)); err != nil {
			// The harness's own wrappers mean nothing to the user.
			if field := v.Type().Field(i); field.Tag != `checkpoint:"inline"` {
				err.Path = append([]string{field.Name}, err.Path...)
			}
			return err
		}
	}
	return nil
}

func (s *survey) walkElements(v reflect.Value) *Uncopyable {
	for i := range v.Len() {
		if err := s.walk(v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) walkMap(v reflect.Value) (first *Uncopyable) {
	if keys, elements := s.isFlat(v.Type().Key()), s.isFlat(v.Type().Elem()); keys && elements {
		return nil
	}
	for entry := v.MapRange(); entry.Next(); {
		s.pin(entry.Key(), true)
		for _, part := range [...]reflect.Value{entry.Key(), entry.Value()} {
			// The least of several errors is the same on every run.
			if err := s.walk(part); err != nil && (first == nil || err.Error() < first.Error()) {
				first = err
			}
		}
	}
	return first
}

// pin notes the pointers on which the equality of key depends.
func (s *survey) pin(key reflect.Value, inMap bool) {
	switch key.Kind() {
	case reflect.Pointer:
		s.pinned[address{key.Pointer(), 0, key.Type()}] = true
		if _, known := s.mapKeys[key.Type()]; inMap && !known && !key.IsNil() {
			s.mapKeys[key.Type()] = s.index
		}
	case reflect.Interface:
		s.pin(key.Elem(), inMap)
	case reflect.Struct:
		for i := range key.NumField() {
			s.pin(key.Field(i), inMap)
		}
	case reflect.Array:
		for i := range key.Len() {
			s.pin(key.Index(i), inMap)
		}
	}
}

// allocator shares a pointer type only if every such pointer seen is pinned,
// since sharing anything else would let later changes reach the copy.
func (s *survey) allocator() (*clone.Allocator, error) {
	a := clone.NewAllocator(nil, nil)
	onlyKeys := map[reflect.Type]bool{}
	for p := range s.pinned {
		onlyKeys[p.typ] = true
	}
	if len(onlyKeys) > 0 {
		for p := range s.seen {
			if !s.pinned[p] {
				delete(onlyKeys, p.typ)
			}
		}
	}
	for _, t := range slices.SortedFunc(maps.Keys(s.mapKeys), func(a, b reflect.Type) int { return strings.Compare(a.String(), b.String()) }) {
		if !onlyKeys[t] {
			return nil, &Uncopyable{Index: s.mapKeys[t], What: "a map keyed by " + t.String() + ", which must keep their identity, beside other such pointers, which must be copied"}
		}
	}
	for t := range onlyKeys {
		s.shared = append(s.shared, t)
	}
	for _, t := range s.shared {
		if t.Kind() == reflect.Pointer {
			a.MarkAsOpaquePointer(t)
		} else {
			a.MarkAsScalar(t)
		}
	}
	return a, nil
}
