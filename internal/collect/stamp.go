package collect

import (
	"time"

	"github.com/streamtest/streamtest/internal/millis"
)

// Stamp is what travels with a value.
type Stamp struct {
	At     int64   // event time, or millis.None
	Origin *Origin // nil for most records
}

// Origin holds the rarer facts about a record. It never changes once made, so
// records share it.
type Origin struct {
	Start, End int64 // the window that emitted the record, if Timing is not 0
	Timing     int
	Firing     int
	Nanos      int // the part of the time below a millisecond
}

// Exact stamps a record with t. Operators see t rounded down to a millisecond;
// a sink that the record reaches unchanged shows all of it.
func Exact(t time.Time) Stamp {
	stamp := Stamp{At: millis.From(t)}
	if nanos := t.Nanosecond() % 1e6; nanos != 0 {
		stamp.Origin = &Origin{Nanos: nanos}
	}
	return stamp
}
