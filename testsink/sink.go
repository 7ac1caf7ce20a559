package testsink

import (
	"fmt"
	"reflect"
	"time"

	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/deepcopy"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/show"
)

// Sink collects records in the order they arrive. Any number of goroutines may
// write to it and read it. Every slice that it returns is a copy.
type Sink[T any] struct{ sink }

// sink is the part of a Sink that is compiled once, whatever its records' type.
// Its helpers are functions, since users' packages compile a wrapper for each method.
type sink struct {
	holder //nolint:unused // collect.LogOf reaches it by a promoted method.

	feed  *feed // of a sink from FromChan
	polls polls
}

type holder = collect.Holder //nolint:unused // It keeps the embedded field out of go doc.

// New returns an empty sink that belongs to no harness.
func New[T any]() *Sink[T] { return new(Sink[T]) }

// Add collects a deep copy of v, without an event time, so the caller may reuse v.
// It fits wherever code takes a func(T).
//
//go:noinline
func (s *Sink[T]) Add(v T) { add(&s.sink, time.Time{}, &v) }

// AddAt is Add with the time at.
//
//go:noinline
func (s *Sink[T]) AddAt(at time.Time, v T) { add(&s.sink, at, &v) }

//go:noinline
func add(s *sink, at time.Time, record any) {
	if t := reflect.TypeOf(record).Elem(); !deepcopy.Flat(t) {
		original := record
		record = reflect.New(t).Interface()
		if err := new(deepcopy.Copier).Record(record, original); err != nil {
			panic(fmt.Sprintf("testsink: the record cannot be copied: %v", err))
		}
	}
	collect.LogOf(s).Add(record, collect.Exact(at))
}

// Len counts the records in the sink.
func (s *sink) Len() int {
	test(s).Helper()
	size := synced(s).Len()
	polled(s, size)
	return size
}

// Values returns the values in the sink.
func (s *Sink[T]) Values() (values []T) {
	test(&s.sink).Helper()
	synced(&s.sink).Values(&values, false, nil)
	polled(&s.sink, len(values))
	return values
}

// Take returns the values so far, which leave the sink: later reads and
// assertions see only what arrives afterwards.
func (s *Sink[T]) Take() (values []T) {
	test(&s.sink).Helper()
	synced(&s.sink).Values(&values, true, nil)
	polled(&s.sink, len(values))
	return values
}

// Records returns the values in the sink with their times and windows.
func (s *Sink[T]) Records() []Record[T] {
	var values []T
	var stamps collect.Stamps
	test(&s.sink).Helper()
	synced(&s.sink).Values(&values, false, &stamps)
	polled(&s.sink, len(values))
	records := make([]Record[T], len(values))
	for i := range records {
		r := &records[i]
		r.Value = values[i]
		r.Time, r.Window, r.Subtask = describe(&stamps)
	}
	return records
}

// Watermark returns the last watermark to reach a harness's sink. It is the
// zero time before the first, and for a sink without a harness.
func (s *sink) Watermark() time.Time {
	if source := link.Of(s); source != nil {
		source.Test().Helper()
		return source.Watermark()
	}
	return time.Time{}
}

// GomegaString is how Gomega's own matchers, such as Or, show the sink: by its
// first values instead of the pipeline behind it.
func (s *Sink[T]) GomegaString() string {
	if s == nil {
		return "nil"
	}
	return summary(s.Values())
}

//go:noinline
func summary(values any) string {
	return show.Count(reflect.ValueOf(values).Len(), "record") + ": " + show.Fuller(values)
}

//go:noinline
func test(s *sink) link.Test { return link.TestOf(s) }

//go:noinline
func synced(s *sink) *collect.Log {
	if s.feed != nil {
		s.feed.catchUp()
	}
	if source := link.Of(s); source != nil {
		source.Test().Helper()
		source.Sync()
	}
	return collect.LogOf(s)
}
