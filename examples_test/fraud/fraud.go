// Package fraud spots a stolen card being tried out: a tiny charge, and then a
// large one. It is a worked example of a rule with state, timers and a side
// output, written against an interface of its own.
package fraud

import (
	"slices"
	"time"
)

// A charge below Tiny cents followed within Span by one above Large is suspect.
const (
	Tiny  = 100
	Large = 50_000
	Span  = time.Minute
)

// Charge is one use of a card.
type Charge struct {
	Card  string
	Cents int
	At    time.Time
}

// Alert reports a large charge that followed a tiny one.
type Alert struct {
	Card  string
	Cents int
}

// Context is what the rule needs from an engine, for one card.
type Context interface {
	Time() time.Time
	Watermark() time.Time
	State() ([]Charge, bool)
	SetState([]Charge)
	ClearState()
	SetEventTimer(time.Time)
	Emit(Alert)
}

// OnCharge keeps a charge until the watermark shows that all earlier ones have
// come. A charge that the watermark has already reached goes to late instead.
func OnCharge(c Context, charge Charge, late func(Charge)) {
	if !c.Time().After(c.Watermark()) {
		late(charge)
		return
	}
	charge.At = c.Time() // as precise as the engine's timers
	recent, _ := c.State()
	c.SetState(append(recent, charge))
	c.SetEventTimer(charge.At)           // to judge it
	c.SetEventTimer(charge.At.Add(Span)) // to forget it
}

// OnTimer judges the charges made at the timer's time, and forgets those too
// old to bear on a later one.
func OnTimer(c Context) {
	now := c.Time()
	recent, _ := c.State()
	tried := slices.ContainsFunc(recent, func(ch Charge) bool { return ch.Cents < Tiny && ch.At.Before(now) })
	for _, ch := range recent {
		if tried && ch.Cents > Large && ch.At.Equal(now) {
			c.Emit(Alert{ch.Card, ch.Cents})
		}
	}
	recent = slices.DeleteFunc(recent, func(ch Charge) bool { return now.Sub(ch.At) >= Span })
	if len(recent) == 0 {
		c.ClearState()
		return
	}
	c.SetState(recent)
}
