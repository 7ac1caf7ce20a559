package show

import (
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/streamtest/streamtest/internal/millis"
)

const (
	// MaxBytes is the length past which a value is cut.
	MaxBytes = 16 << 20
	// MaxDepth is the number of nested references past which a value is cut.
	MaxDepth = 50_000

	// LongBytes is room to find where two values part. It bounds a report's work on
	// a graph, whose text can be exponentially longer than the graph.
	LongBytes = 64 << 10

	briefRunes = 120
	briefBytes = 4096 // room to sort the entries of a modest map before cutting

	// near is how far from the clocks' start a time still prints as an offset.
	near = 72 * time.Hour
)

// Value prints v on one line. To print many values, use a [Printer].
func Value(v any) string {
	return line(v, MaxBytes)
}

// Brief is [Value] cut to about 120 characters. It does not walk the rest.
func Brief(v any) string { return cutTo(v, briefRunes) }

// Fuller is [Brief] with four times the room, for a value whose reader has to
// find the field that matters.
func Fuller(v any) string { return cutTo(v, 4*briefRunes) }

// Long is [Value] cut to [LongBytes].
func Long(v any) string { return line(v, LongBytes) }

func cutTo(v any, most int) string {
	s, runes := line(v, briefBytes), 0
	for i := range s {
		if runes++; runes > most {
			return s[:i] + "…"
		}
	}
	return s
}

// sparePlans saves studying a type again for each single value.
var sparePlans = sync.Pool{New: func() any { return map[reflect.Type]*plan{} }}

func line(v any, limit int) string {
	if v == nil {
		return "nil"
	}
	plans := sparePlans.Get().(map[reflect.Type]*plan)
	defer sparePlans.Put(plans)
	p := Printer{plans: plans, limit: limit}
	if p.dynamic(reflect.ValueOf(v), shortName); p.cut {
		return string(p.buf) + "…"
	}
	return string(p.buf)
}

// Time prints a time within three days of 2000-01-01 UTC as an offset from it,
// such as 4.999s, and another in RFC 3339, UTC. The zero time is "no time", and
// the final watermark is "end of time".
func Time(t time.Time) string {
	return string(AppendTime(nil, t))
}

// AppendTime appends what [Time] returns.
func AppendTime(dst []byte, t time.Time) []byte {
	const origin, span = millis.Origin / 1000, int64(near / time.Second)
	switch sec := t.Unix(); {
	case sec >= origin-span && sec < origin+span:
		offset := time.Duration(sec-origin)*time.Second + time.Duration(t.Nanosecond())
		return append(dst, offset.String()...)
	case t.IsZero():
		return append(dst, "no time"...)
	case t.Equal(millis.Time(millis.End)):
		return append(dst, "end of time"...)
	default:
		return t.UTC().AppendFormat(dst, time.RFC3339Nano)
	}
}

// Count prints "1 window" or "2 windows". The noun's plural must end in a plain s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
