package compare

import (
	"fmt"
	"strconv"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/testsink"
)

// Pins is a set of the facts, other than its value, that are asked of a record.
type Pins uint8

// Each pin but Key is a part of an actual.Stamp.
const (
	Time Pins = 1 << iota
	Window
	Timing
	Firing
	Subtask
	Key
)

// Pinned is an expected element that asks more of a record than Want does.
// A type that embeds it is known as one.
type Pinned struct {
	Pins  Pins
	Stamp actual.Stamp
	Key   any
	Want  any
}

func (p *Pinned) pinned() *Pinned { return p }

// A fact is what there is to know about one pin of a stamp.
type fact struct {
	pin    Pins
	name   string
	prefix string // joins its text to a record's
	copy   func(to, from *actual.Stamp)
	text   func(s *actual.Stamp) string
}

func facts() []fact {
	return []fact{
		{Time, "time", " at ", func(to, from *actual.Stamp) { to.Time = from.Time },
			func(s *actual.Stamp) string { return show.Time(s.Time) }},
		{Window, "window", " in ", func(to, from *actual.Stamp) { to.Window.Start, to.Window.End = from.Window.Start, from.Window.End },
			func(s *actual.Stamp) string { return windowText(s.Window) }},
		{Timing, "timing", ", ", func(to, from *actual.Stamp) { to.Window.Timing = from.Window.Timing },
			func(s *actual.Stamp) string { return s.Window.Timing.String() }},
		{Firing, "firing", ", firing ", func(to, from *actual.Stamp) { to.Window.Firing = from.Window.Firing },
			func(s *actual.Stamp) string { return strconv.Itoa(s.Window.Firing) }},
		{Subtask, "subtask", ", subtask ", func(to, from *actual.Stamp) { to.Subtask = from.Subtask },
			func(s *actual.Stamp) string { return strconv.Itoa(s.Subtask) }},
	}
}

func windowText(w testsink.Window) string {
	if w.Start.IsZero() && w.End.IsZero() {
		return "no time window"
	}
	return fmt.Sprintf("[%s, %s)", show.Time(w.Start), show.Time(w.End))
}

// pinsOf returns what an expected testsink.Record asks: its time, and whatever
// else in it is not zero.
func pinsOf(s actual.Stamp) Pins {
	pins := Time
	if !s.Window.Start.IsZero() || !s.Window.End.IsZero() {
		pins |= Window
	}
	if s.Window.Timing != 0 {
		pins |= Timing | Firing
	}
	if s.Window.Firing != 0 {
		pins |= Firing
	}
	if s.Subtask != 0 {
		pins |= Subtask
	}
	return pins
}

func (p Pins) agree(a, b *actual.Stamp) bool {
	return (p&Time == 0 || a.Time.Equal(b.Time)) &&
		(p&Window == 0 || a.Window.Start.Equal(b.Window.Start) && a.Window.End.Equal(b.Window.End)) &&
		(p&Timing == 0 || a.Window.Timing == b.Window.Timing) &&
		(p&Firing == 0 || a.Window.Firing == b.Window.Firing) &&
		(p&Subtask == 0 || a.Subtask == b.Subtask)
}

func (p Pins) mix(h uint64, s actual.Stamp) uint64 {
	if p&Time != 0 {
		h = equal.MixTime(h, s.Time)
	}
	if p&Window != 0 {
		h = equal.MixTime(equal.MixTime(h, s.Window.Start), s.Window.End)
	}
	for i, n := range [...]int{int(s.Window.Timing), s.Window.Firing, s.Subtask} {
		if p&(Timing<<i) != 0 {
			h = equal.Mix(h, uint64(n))
		}
	}
	return h
}

// suffix is the text that follows a record's value.
func (p Pins) suffix(s actual.Stamp) (text string) {
	for _, f := range facts() {
		if p&f.pin != 0 {
			text += f.prefix + f.text(&s)
		}
	}
	return text
}
