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

// EmitInAnyOrder matches an output of exactly these records, with duplicates
// counted. It passes if there is any way to give each element a record of its
// own with none left over.
func EmitInAnyOrder[T any](want ...T) *OutputMatcher {
	return emit[T]("EmitInAnyOrder", want, nil, (*compare.Comparison).InAnyOrder)
}

// EmitInOrder matches an output of exactly these records, in this order.
func EmitInOrder[T any](want ...T) *OutputMatcher {
	return emit[T]("EmitInOrder", want, nil, (*compare.Comparison).InOrder)
}

// EmitInAnyOrderByKey is [EmitInAnyOrder], comparing only records whose keys
// are ==. That keeps a large match quick when its elements are matchers, or its
// options hide every field. An element that is a matcher needs [EmittedForKey].
func EmitInAnyOrderByKey[T, V any, K comparable](key func(V) K, want ...T) *OutputMatcher {
	return emit[V]("EmitInAnyOrderByKey", want, compare.By(key), (*compare.Comparison).InAnyOrder)
}

// EmitInOrderByKey matches an output of exactly these records, in this order
// within each key. Records of different keys may come in any order, as they do
// from parallel subtasks. An element that is a matcher needs [EmittedForKey].
func EmitInOrderByKey[T, V any, K comparable](key func(V) K, want ...T) *OutputMatcher {
	return emit[V]("EmitInOrderByKey", want, compare.By(key), (*compare.Comparison).InOrder)
}

// EmitAtLeast matches an output that has these records among others, in any
// order and with duplicates counted. An empty list is an error.
func EmitAtLeast[T any](want ...T) *OutputMatcher {
	return emit[T]("EmitAtLeast", want, nil, (*compare.Comparison).AtLeast)
}

// EmitNoneOf matches an output, even an empty one, in which no record matches
// any of these. An empty list is an error, as is a value not equal to itself.
func EmitNoneOf[T any](unwanted ...T) *OutputMatcher {
	return emit[T]("EmitNoneOf", unwanted, nil, (*compare.Comparison).NoneOf)
}

// EmitEach matches an output in which every record matches want.
// It fails if there are no records.
func EmitEach[T any](want T) *OutputMatcher {
	return emit[T]("EmitEach", []T{want}, nil, (*compare.Comparison).Each)
}

// EmitNoDuplicates matches an output, even an empty one, in which no two
// records have equal values. Their times do not count.
func EmitNoDuplicates() *OutputMatcher {
	return inspect[any]("EmitNoDuplicates", nil, (*compare.Comparison).NoDuplicates)
}

// EmitNoDuplicatesByKey matches an output, even an empty one, in which no two
// records have keys that are ==.
func EmitNoDuplicatesByKey[V any, K comparable](key func(V) K) *OutputMatcher {
	return inspect[V]("EmitNoDuplicatesByKey", compare.By(key), (*compare.Comparison).NoDuplicates)
}

// EmitNothing matches an output with no records.
func EmitNothing() *OutputMatcher {
	return &OutputMatcher{name: "EmitNothing", judge: func(m *OutputMatcher, output any) (compare.Verdict, error) {
		if n, isSink := actual.SinkLen(output); isSink && n == 0 {
			return compare.Verdict{Holds: true, Explain: func() report.Report { return report.Report{Headline: "it holds for 0 records"} }}, nil
		}
		got, err := actual.ReadAs[any](output, false)
		if err != nil {
			return compare.Verdict{}, err
		}
		return m.compare(reflect.Value{}, got, nil, (*compare.Comparison).Nothing)
	}}
}

// EmitCount matches an output of exactly n records.
func EmitCount(n int) *OutputMatcher {
	return &OutputMatcher{name: "EmitCount", judge: func(_ *OutputMatcher, output any) (compare.Verdict, error) {
		if n < 0 {
			return compare.Verdict{}, fmt.Errorf("no output has %d records", n)
		}
		count, isSink := actual.SinkLen(output)
		if !isSink {
			got, err := actual.Read(output)
			if err != nil {
				return compare.Verdict{}, err
			}
			count = got.Len()
		}
		return fact(count == n, show.Count(n, "record"), show.Count(count, "record")), nil
	}}
}

// Diff returns the report of [EmitInAnyOrder], for tests without Gomega. It
// returns "" only if got has exactly the records in want; if they cannot be
// compared, it says so.
func Diff[T any](want, got []T, opts ...cmp.Option) string {
	m := EmitInAnyOrder(want...)
	m.options = opts
	switch same, err := m.Match(got); {
	case err != nil:
		return err.Error()
	case same:
		return ""
	}
	return m.FailureMessage(got)
}

// emit returns a matcher that holds want against an output that is likely to be of type V.
func emit[V, T any](name string, want []T, key compare.KeyFunc, check compare.Check) *OutputMatcher {
	list, stamps := reflect.ValueOf(want), compare.NeedsStamps(reflect.TypeFor[T]())
	return reading[V](name, list, stamps, key, check)
}

// inspect is emit without elements.
func inspect[V any](name string, key compare.KeyFunc, check compare.Check) *OutputMatcher {
	return reading[V](name, reflect.Value{}, false, key, check)
}

func reading[V any](name string, want reflect.Value, stamps bool, key compare.KeyFunc, check compare.Check) *OutputMatcher {
	return &OutputMatcher{name: name, judge: func(m *OutputMatcher, output any) (compare.Verdict, error) {
		got, err := actual.ReadAs[V](output, stamps)
		if err != nil {
			return compare.Verdict{}, err
		}
		return m.compare(want, got, key, check)
	}}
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
