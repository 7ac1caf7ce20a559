package testsink

import (
	"time"

	"github.com/streamtest/streamtest/internal/collect"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Sink collects records in the order they arrive. Any number of goroutines may
// write to it and read it. Every slice that it returns is a copy.
type Sink[T any] collect.Log[T]

// New returns an empty sink that belongs to no harness.
func New[T any]() *Sink[T] { return new(Sink[T]) }

// Add collects v, without an event time. It fits wherever code takes a func(T).
func (s *Sink[T]) Add(v T) {
	(*collect.Log[T])(s).Add(v, collect.Stamp{At: millis.None})
}

// AddAt collects v with the time at.
func (s *Sink[T]) AddAt(at time.Time, v T) {
	(*collect.Log[T])(s).Add(v, collect.Exact(at))
}

// Len counts the records in the sink.
func (s *Sink[T]) Len() int { return s.synced().Len() }

// Values returns the values in the sink.
func (s *Sink[T]) Values() []T { return s.values(false) }

// Take returns the values so far, which leave the sink: later reads and
// assertions see only what arrives afterwards.
func (s *Sink[T]) Take() []T { return s.values(true) }

// Records returns the values in the sink with their times and windows.
func (s *Sink[T]) Records() (records []Record[T]) {
	s.synced().Read(false, func(parts []collect.Part[T], size int) {
		records = make([]Record[T], 0, size)
		for i := range parts {
			for run := range parts[i].Runs {
				records = appendRecords(records, run)
			}
		}
	})
	return records
}

// Watermark returns the last watermark to reach a harness's sink. It is the
// zero time before the first, and for a sink without a harness.
func (s *Sink[T]) Watermark() time.Time {
	if source := link.Of(s); source != nil {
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
	values := s.Values()
	return show.Count(len(values), "record") + ": " + show.Fuller(values)
}

func (s *Sink[T]) values(take bool) (values []T) {
	s.synced().Read(take, func(parts []collect.Part[T], size int) {
		values = make([]T, 0, size)
		for _, part := range parts {
			entries := part.Entries()
			for i := range entries {
				values = append(values, entries[i].Value)
			}
		}
	})
	return values
}

func (s *Sink[T]) synced() *collect.Log[T] {
	if source := link.Of(s); source != nil {
		source.Sync()
	}
	return (*collect.Log[T])(s)
}
