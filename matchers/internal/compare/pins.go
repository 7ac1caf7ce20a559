package compare

import (
	"fmt"
	"hash/maphash"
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

// A fact is the text of one pin of a stamp.
type fact struct {
	pin                Pins
	name, prefix, text string // prefix joins the text to a record's
}

func facts(s actual.Stamp) []fact {
	return []fact{
		{Time, "time", " at ", show.Time(s.Time)},
		{Window, "window", " in ", windowText(s.Window)},
		{Timing, "timing", ", ", s.Window.Timing.String()},
		{Firing, "firing", ", firing ", strconv.Itoa(s.Window.Firing)},
		{Subtask, "subtask", ", subtask ", strconv.Itoa(s.Subtask)},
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

// over returns base with the parts of s that p pins. Its times are in UTC, so that == compares instants.
func (p Pins) over(base, s actual.Stamp) actual.Stamp {
	if p&Time != 0 {
		base.Time = s.Time.UTC()
	}
	if p&Window != 0 {
		base.Window.Start, base.Window.End = s.Window.Start.UTC(), s.Window.End.UTC()
	}
	if p&Timing != 0 {
		base.Window.Timing = s.Window.Timing
	}
	if p&Firing != 0 {
		base.Window.Firing = s.Window.Firing
	}
	if p&Subtask != 0 {
		base.Subtask = s.Subtask
	}
	return base
}

// agree reports whether s has what p pins of want, an element's stamp.
func (p Pins) agree(want, s actual.Stamp) bool { return p.over(want, s) == want }

// mix folds what p pins of s into the hash h.
func (p Pins) mix(h uint64, s actual.Stamp) uint64 {
	return equal.Mix(h, maphash.Comparable(seed, p.over(actual.Stamp{}, s)))
}

var seed = maphash.MakeSeed()

// suffix is the text that follows a record's value.
func (p Pins) suffix(s actual.Stamp) (text string) {
	for _, f := range facts(s) {
		if p&f.pin != 0 {
			text += f.prefix + f.text
		}
	}
	return text
}
