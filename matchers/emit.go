package matchers

import (
	"fmt"
	"reflect"

	"github.com/google/go-cmp/cmp"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/matchers/internal/compare"
)

// Generic functions are compiled again in each test that calls them, so here each is one line.

// EmitInAnyOrder matches an output of exactly these records, with duplicates
// counted. It passes if there is any way to give each element a record of its
// own with none left over.
func EmitInAnyOrder[T any](want ...T) *OutputMatcher {
	return emit("EmitInAnyOrder", want, nil, (*compare.Comparison).InAnyOrder)
}

// EmitInOrder matches an output of exactly these records, in this order.
func EmitInOrder[T any](want ...T) *OutputMatcher {
	return emit("EmitInOrder", want, nil, (*compare.Comparison).InOrder)
}

// EmitInAnyOrderByKey is [EmitInAnyOrder], comparing only records whose keys
// are equal. That keeps a large match quick when its elements are matchers, or its
// options hide every field. An element that is a matcher needs [EmittedForKey].
func EmitInAnyOrderByKey[T, V, K any](key func(V) K, want ...T) *OutputMatcher {
	return emit("EmitInAnyOrderByKey", want, keyFunc(key), (*compare.Comparison).InAnyOrder)
}

// EmitInOrderByKey matches an output of exactly these records, in this order
// within each key. Records of different keys may come in any order, as they do
// from parallel subtasks. An element that is a matcher needs [EmittedForKey].
func EmitInOrderByKey[T, V, K any](key func(V) K, want ...T) *OutputMatcher {
	return emit("EmitInOrderByKey", want, keyFunc(key), (*compare.Comparison).InOrder)
}

// EmitAtLeast matches an output that has these records among others, in any
// order and with duplicates counted. An empty list is an error.
func EmitAtLeast[T any](want ...T) *OutputMatcher {
	return emit("EmitAtLeast", want, nil, (*compare.Comparison).AtLeast)
}

// EmitNoneOf matches an output, even an empty one, in which no record matches
// any of these. An empty list is an error, as is a value not equal to itself.
func EmitNoneOf[T any](unwanted ...T) *OutputMatcher {
	return emit("EmitNoneOf", unwanted, nil, (*compare.Comparison).NoneOf)
}

// EmitEach matches an output in which every record matches want.
// It fails if there are no records.
func EmitEach[T any](want T) *OutputMatcher {
	return emit("EmitEach", []T{want}, nil, (*compare.Comparison).Each)
}

// EmitNoDuplicates matches an output, even an empty one, in which no two
// records have equal values. Their times do not count, and a NaN repeats a NaN.
func EmitNoDuplicates() *OutputMatcher {
	return emit("EmitNoDuplicates", nil, nil, (*compare.Comparison).NoDuplicates)
}

// EmitNoDuplicatesByKey matches an output, even an empty one, in which no two
// records have equal keys.
func EmitNoDuplicatesByKey[V, K any](key func(V) K) *OutputMatcher {
	return emit("EmitNoDuplicatesByKey", nil, keyFunc(key), (*compare.Comparison).NoDuplicates)
}

// EmitNothing matches an output with no records.
func EmitNothing() *OutputMatcher {
	return &OutputMatcher{spec: spec{name: "EmitNothing", judge: (*OutputMatcher).judgeRecords, check: (*compare.Comparison).Nothing, comparesNothing: true}}
}

// EmitCount matches an output of exactly n records.
func EmitCount(n int) *OutputMatcher {
	return &OutputMatcher{spec: spec{name: "EmitCount", judge: (*OutputMatcher).judgeCount, want: n, comparesNothing: true}}
}

// Diff returns the report of [EmitInAnyOrder], for tests without Gomega. It
// returns "" only if got has exactly the records in want; if they cannot be
// compared, it says so.
func Diff[T any](want, got []T, opts ...cmp.Option) string { return diff(want, got, opts) }

func diff(want, got any, opts []cmp.Option) string {
	m := emit("EmitInAnyOrder", want, nil, (*compare.Comparison).InAnyOrder).With(opts...)
	switch same, err := m.Match(got); {
	case err != nil:
		return err.Error()
	case same:
		return ""
	}
	return m.FailureMessage(got)
}

func keyFunc[V, K any](key func(V) K) *compare.KeyFunc {
	return &compare.KeyFunc{Func: key, Apply: func(v, k any) { *k.(*K) = key(*v.(*V)) }}
}

// emit returns a matcher that holds want, a slice of elements or nil, against an output.
//
//go:noinline
func emit(name string, want any, key *compare.KeyFunc, check compare.Check) *OutputMatcher {
	return &OutputMatcher{spec: spec{name: name, judge: (*OutputMatcher).judgeRecords, want: want, key: key, check: check}}
}

func (m *OutputMatcher) judgeRecords(output any) (compare.Verdict, error) {
	got, err := m.read(output, m.want != nil && compare.NeedsStamps(reflect.TypeOf(m.want).Elem()))
	if err != nil {
		return compare.Verdict{}, err
	}
	return m.compare(got)
}

func (m *OutputMatcher) judgeCount(output any) (compare.Verdict, error) {
	n := m.want.(int)
	if n < 0 {
		return compare.Verdict{}, fmt.Errorf("no output has %d records", n)
	}
	count, isSink := actual.SinkLen(output)
	if !isSink || m.only != nil {
		got, err := m.read(output, false)
		if err != nil {
			return compare.Verdict{}, err
		}
		count = got.Len()
	}
	return fact(count == n, show.Count(n, "record"), show.Count(count, "record")), nil
}

// fact is the verdict on something that one line describes.
func fact(holds bool, want, got string) compare.Verdict {
	return compare.Verdict{Holds: holds, Explain: func() report.Report {
		if holds {
			return report.Report{Headline: "it holds for " + got}
		}
		return report.Report{Headline: "want " + want + ", got " + got}
	}}
}
