package matchers

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/matchers/internal/compare"
)

// HaveWatermark matches a harness's sink or operator whose last watermark is
// at, rounded down to a millisecond as every watermark is. The zero time
// matches one that no watermark has reached.
func HaveWatermark(at time.Time) *OutputMatcher {
	return &OutputMatcher{spec: spec{name: "HaveWatermark", judge: (*OutputMatcher).judgeWatermark, want: at, comparesNothing: true}}
}

func (m *OutputMatcher) judgeWatermark(output any) (compare.Verdict, error) {
	source, err := m.pipeline(output)
	if err != nil {
		return compare.Verdict{}, err
	}
	want, got := millis.Time(millis.From(m.want.(time.Time))), source.Watermark()
	return fact(got.Equal(want), watermarkText(want), watermarkText(got)), nil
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
func DropNothing() *OutputMatcher {
	m := dropping("DropNothing", []any(nil))
	m.comparesNothing = true
	return m
}

func dropping(name string, want any) *OutputMatcher {
	return &OutputMatcher{spec: spec{name: name, judge: (*OutputMatcher).judgeDropped, want: want, check: (*compare.Comparison).InAnyOrder}}
}

func (m *OutputMatcher) judgeDropped(output any) (compare.Verdict, error) {
	source, err := m.pipeline(output)
	if err != nil {
		return compare.Verdict{}, err
	}
	kept, total := source.Dropped()
	switch wanted := reflect.ValueOf(m.want).Len(); total {
	case len(kept):
		return m.compare(actual.Dropped(kept))
	case wanted:
		return compare.Verdict{}, fmt.Errorf("of the %d records dropped, only the first %d were kept to compare; "+
			"collect the operator's Late() stream and match that", total, len(kept))
	default:
		return fact(false, show.Count(wanted, "dropped record"), show.Count(total, "dropped record")), nil
	}
}

// pipeline returns the source behind output.
func (m *OutputMatcher) pipeline(output any) (link.Source, error) {
	source := link.Of(output)
	switch {
	case m.only != nil:
		return nil, errors.New("this matcher does not look at the output's records, so it cannot look at only some")
	case source == nil:
		return nil, fmt.Errorf("need a sink from harness.Collect, or a window's or process function's result, "+
			"but this %T belongs to no harness", output)
	}
	return source, nil
}

// Why says what is holding back the output of a harness's sink or operator, and
// what was dropped on the way to it. It is the text that follows "why:" in this
// package's failure messages, for a matcher of your own to put in its own: the
// harness takes it as shown, and does not log it again. It is "" if there is
// nothing to say, or if output belongs to no harness.
func Why(output any) string {
	source := link.Of(output)
	if source == nil {
		return ""
	}
	text := source.Why()
	source.Reported()
	return text
}
