// Package millis converts between time.Time and event time as the runtime
// keeps it: whole milliseconds since 1970, with two reserved values.
package millis

import (
	"fmt"
	"math"
	"time"
)

const (
	// None is the time of a record without one, and the watermark before the first.
	None int64 = math.MinInt64
	// End is the final watermark and the time of a global window's results.
	End int64 = math.MaxInt64
	// Origin is 2000-01-01 UTC, where clocks start.
	Origin int64 = 946_684_800_000

	// limit, in seconds, is far short of overflowing milliseconds, so that a
	// time within it plus any few Durations is still exact.
	limit = 1 << 50
)

// From rounds t down to a millisecond. The zero time is None. Times more than
// 35 million years from 1970 saturate, to End or to just after None.
func From(t time.Time) int64 {
	if sec := t.Unix(); uint64(sec) < limit {
		return sec*1000 + int64(uint32(t.Nanosecond())/1e6)
	}
	return fromUnusual(t)
}

func fromUnusual(t time.Time) int64 {
	switch sec := t.Unix(); {
	case t.IsZero():
		return None
	case sec >= limit:
		return End
	default:
		return max(sec, -limit)*1000 + int64(t.Nanosecond()/1e6)
	}
}

// Time is the inverse of From, in UTC.
func Time(ms int64) time.Time {
	if ms == None {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

// Add returns t+d, stopping at End instead of overflowing.
func Add(t, d int64) int64 {
	if d > 0 && t > End-d {
		return End
	}
	return t + d
}

// Whole converts a length of event time, which must be whole milliseconds and
// at least least. what names it in the error.
func Whole(what string, d, least time.Duration) (int64, error) {
	switch {
	case d%time.Millisecond != 0:
		return 0, fmt.Errorf("%s is %v, but event time is whole milliseconds; pass a duration such as 5*time.Second", what, d)
	case d < least:
		return 0, fmt.Errorf("%s is %v, but must be at least %v", what, d, least)
	}
	return d.Milliseconds(), nil
}
