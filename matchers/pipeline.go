package matchers

import (
	"fmt"
	"reflect"
	"time"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/matchers/internal/compare"
	"github.com/streamtest/streamtest/testsink"
)

// HaveWatermark matches a harness's sink or operator whose last watermark is
// at, rounded down to a millisecond as every watermark is. The zero time
// matches one that no watermark has reached.
func HaveWatermark(at time.Time) *OutputMatcher {
	want := millis.Time(millis.From(at))
	return ofPipeline("HaveWatermark", func(_ *OutputMatcher, source link.Source) (compare.Verdict, error) {
		got := source.Watermark()
		return fact(got.Equal(want), watermarkText(want), watermarkText(got)), nil
	})
}

func watermarkText(t time.Time) string {
	if t.IsZero() {
		return "no watermark"
	}
	return "watermark " + show.Time(t)
}

// DropAsLate matches a harness's operator that has dropped exactly these
// records as late, in any order, or a sink whose upstream operators have. An
// element may be a value, a matcher or [EmittedAt], for the record's own time.
//
// A harness keeps only the first dropped records. If the verdict depends on one
// that it did not keep, that is an error: collect the operator's Late stream.
func DropAsLate[T any](want ...T) *OutputMatcher { return dropping("DropAsLate", want) }

// DropNothing matches a harness's operator that has dropped no record as late,
// or a sink none of whose upstream operators has.
func DropNothing() *OutputMatcher { return dropping[any]("DropNothing", nil) }

func dropping[T any](name string, want []T) *OutputMatcher {
	return ofPipeline(name, func(m *OutputMatcher, source link.Source) (compare.Verdict, error) {
		kept, total := source.Dropped()
		switch {
		case len(kept) == total:
			return m.compare(reflect.ValueOf(want), droppedRecords(kept), nil, (*compare.Comparison).InAnyOrder)
		case len(want) == total:
			return compare.Verdict{}, fmt.Errorf("of the %d records dropped, only the first %d were kept to compare; "+
				"collect the operator's Late() stream and match that", total, len(kept))
		}
		return fact(false, show.Count(len(want), "dropped record"), show.Count(total, "dropped record")), nil
	})
}

// droppedRecords gives the values their static type back if they share one,
// so that an element of another type is an error.
func droppedRecords(kept []link.Dropped) actual.Output {
	records := make([]testsink.Record[any], len(kept))
	for i, d := range kept {
		records[i] = testsink.Record[any]{Value: d.Value, Time: d.Time}
	}
	return actual.Narrow(records)
}

func ofPipeline(name string, judge func(*OutputMatcher, link.Source) (compare.Verdict, error)) *OutputMatcher {
	return &OutputMatcher{name: name, judge: func(m *OutputMatcher, output any) (compare.Verdict, error) {
		source := sourceOf(output)
		if source == nil {
			return compare.Verdict{}, fmt.Errorf("need a sink from harness.Collect, or a window's or process function's result, "+
				"but this %T belongs to no harness", output)
		}
		source.Sync()
		return judge(m, source)
	}}
}
