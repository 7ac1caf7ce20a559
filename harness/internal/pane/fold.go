package pane

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/grow"
)

// Fold is what makes one kind of window operator: how records of the left and
// right inputs go into an accumulator A, and what comes out of it.
type Fold[K comparable, L, R, A, O any] struct {
	// first says that the accumulator is empty.
	AddLeft  func(acc *A, v L, first bool)
	AddRight func(acc *A, v R, first bool)
	// Merge adds a later session's accumulator to acc. Neither is empty.
	Merge  func(acc, later *A)
	Result func(p window.Pane[K], acc *A, emit func(O))
	// Clear empties an accumulator for reuse. If nil, it is set to zero.
	Clear func(acc *A)
	// Describe, if set, says more about the records than their number.
	Describe func(acc *A) string
}

// None is the right input of an operator that has only a left.
type None struct{}

// Aggregate keeps one value. merge may be nil unless the windows are sessions.
func Aggregate[K comparable, T, A, O any](add func(acc *A, v T, first bool), merge func(a, b A) A, result func(window.Pane[K], A, func(O))) Fold[K, T, None, A, O] {
	return Fold[K, T, None, A, O]{
		AddLeft: add,
		Merge:   func(acc, later *A) { *acc = merge(*acc, *later) },
		Result:  func(p window.Pane[K], acc *A, emit func(O)) { result(p, *acc, emit) },
	}
}

// Lists is the records of both inputs, in buffers that later windows reuse.
type Lists[L, R any] struct {
	left  []L `checkpoint:"inline"`
	right []R `checkpoint:"inline"`
}

// Listing keeps every record. result must neither keep nor change its slices.
func Listing[K comparable, L, R, O any](two bool, result func(p window.Pane[K], left []L, right []R, emit func(O))) Fold[K, L, R, Lists[L, R], O] {
	var slabs struct {
		left  grow.Slab[L]
		right grow.Slab[R]
	}
	fold := Fold[K, L, R, Lists[L, R], O]{
		AddLeft:  func(acc *Lists[L, R], v L, _ bool) { *slabs.left.Extend(&acc.left) = v },
		AddRight: func(acc *Lists[L, R], v R, _ bool) { *slabs.right.Extend(&acc.right) = v },
		Merge: func(acc, later *Lists[L, R]) {
			concat(&acc.left, &later.left)
			concat(&acc.right, &later.right)
		},
		Result: func(p window.Pane[K], acc *Lists[L, R], emit func(O)) { result(p, acc.left, acc.right, emit) },
		Clear:  func(acc *Lists[L, R]) { acc.left, acc.right = grow.Reuse(acc.left), grow.Reuse(acc.right) },
	}
	if two {
		fold.Describe = func(acc *Lists[L, R]) string { return fmt.Sprintf("%d left, %d right", len(acc.left), len(acc.right)) }
	}
	return fold
}

// concat appends later to list, except that it never copies a long list for the
// sake of a short one, which could make a run of merges quadratic.
func concat[T any](list, later *[]T) {
	if len(*later) > 2*len(*list)+1000 {
		*list, *later = *later, *list
	}
	*list = append(*list, *later...)
}

// Copying gives f slices of its own, which it may keep or change.
func Copying[K comparable, L, R, O any](f func(window.Pane[K], []L, []R, func(O))) func(window.Pane[K], []L, []R, func(O)) {
	var slabs struct {
		left  grow.Slab[L]
		right grow.Slab[R]
	}
	return func(p window.Pane[K], left []L, right []R, emit func(O)) {
		f(p, slabs.left.Copy(left), slabs.right.Copy(right), emit)
	}
}

type either[L, R any] struct {
	left    L `checkpoint:"inline"`
	right   R `checkpoint:"inline"`
	isRight bool
}

// evicting keeps the last records, and folds them anew for each firing.
func evicting[K comparable, L, R, A, O any](inner Fold[K, L, R, A, O], keep int) Fold[K, L, R, []either[L, R], O] {
	var scratch A
	return Fold[K, L, R, []either[L, R], O]{
		AddLeft:  func(acc *[]either[L, R], v L, _ bool) { *acc = append(*acc, either[L, R]{left: v}) },
		AddRight: func(acc *[]either[L, R], v R, _ bool) { *acc = append(*acc, either[L, R]{right: v, isRight: true}) },
		Result: func(p window.Pane[K], acc *[]either[L, R], emit func(O)) {
			*acc = (*acc)[max(0, len(*acc)-keep):]
			inner.clear(&scratch)
			for i, e := range *acc {
				if e.isRight {
					inner.AddRight(&scratch, e.right, i == 0)
				} else {
					inner.AddLeft(&scratch, e.left, i == 0)
				}
			}
			inner.Result(p, &scratch, emit)
		},
	}
}

func (f *Fold[K, L, R, A, O]) clear(acc *A) {
	if f.Clear != nil {
		f.Clear(acc)
	} else {
		var zero A
		*acc = zero
	}
}
