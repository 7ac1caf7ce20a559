package deepcopy

import (
	"cmp"
	"reflect"
	"slices"
)

// block is the memory that a pointer or a slice refers to.
type block struct {
	from, to uintptr
	typ      reflect.Type
	index    int // of the value that leads to it
}

func (s *survey) noteBlock(v reflect.Value, elements int) {
	if size := v.Type().Elem().Size() * uintptr(elements); size > 0 {
		s.blocks = append(s.blocks, block{v.Pointer(), v.Pointer() + size, v.Type(), s.index})
		s.pointers = s.pointers || v.Kind() == reflect.Pointer
	}
}

// inner returns the references into the middle of other blocks, such as a pointer
// to a field or an element. go-clone keeps some of them and detaches others.
// Slices that only overlap each other do not count: each gets its own array.
func (s *survey) inner() (inner []block) {
	if !s.pointers {
		return nil
	}
	slices.SortStableFunc(s.blocks, func(a, b block) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to)) })
	var outer block
	for _, b := range s.blocks {
		if b.from >= outer.to {
			outer = b
		} else if b.typ.Kind() == reflect.Pointer || outer.typ.Kind() == reflect.Pointer {
			inner = append(inner, b)
		}
	}
	return inner
}

// detached returns an error unless a copy has the same inner references.
func detached(original, copied *survey, inner []block) error {
	if len(copied.inner()) == len(inner) && len(copied.blocks) == len(original.blocks) {
		return nil
	}
	first := slices.MinFunc(inner, func(a, b block) int { return cmp.Or(a.index-b.index, cmp.Compare(a.typ.String(), b.typ.String())) })
	return &Uncopyable{Index: first.index, What: "a " + first.typ.String() + " that points into the middle of another of its values, which the copy would not keep"}
}
