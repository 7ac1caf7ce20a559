package driver

import (
	"math"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/internal/show"
)

// Advanced is how much time the test has let pass, without that which Explore has given back.
func (d *Driver) Advanced() time.Duration { return d.advanced }

type advance time.Duration

func (a advance) String() string { return "advance " + time.Duration(a).String() }

// Advance moves the clock on, stopping at each timer on the way.
func (d *Driver) Advance(by time.Duration) error {
	return d.Do("Advance", true, func() { d.advanceBy(by) })
}

// AdvanceTo is Advance until the clock shows t, or would if Explore had given no time back.
func (d *Driver) AdvanceTo(t time.Time) error {
	return d.Do("AdvanceTo", true, func() {
		now := d.Time().Add(-d.givenBack)
		if t.Before(now) {
			d.Mistake("the clock is already at %s, and cannot go back to %s; pass that time or a later one", show.Time(now), show.Time(t))
		}
		if !now.Add(t.Sub(now)).Equal(t) {
			d.Mistake("%s is more than 292 years from the clock's start; pass an earlier time, or call Finish to end event time", show.Time(t))
		}
		d.advanceBy(t.Sub(now))
	})
}

func (d *Driver) advanceBy(by time.Duration) {
	now := d.Clock.Now()
	if by < 0 {
		d.Mistake("the clock cannot go back by %v; pass zero or more", -by)
	}
	if by > math.MaxInt64-now {
		d.Mistake("advancing by %v would take the clock more than 292 years from its start; advance by less", by)
	}
	d.settle()
	d.Recovery.BeforeStep()
	d.Note(advance(by))
	if d.advanced += by; d.Guest != nil {
		d.Guest.Advancing(by)
	}
	d.RunTimers(now + by)
}

// RunTimers fires the operators' timers and those of the user's clock, all by
// time and then in the order set.
func (d *Driver) RunTimers(target time.Duration) {
	limit := d.MillisAt(target)
	guard := timers.NewGuard(d.Clock.Ticket(), false)
	for {
		d.rest()
		for more := d.Guest != nil && !d.Rewound(); more; more = d.runGuest(target) {
			d.quiesce()
		}
		c, due, ticket := d.nextClocked(limit)
		at := d.OffsetOf(due)
		if theirs, theirTicket, ok := d.Clock.Peek(); ok && theirs <= target && !d.Rewound() &&
			(c == nil || theirs < at || theirs == at && theirTicket < ticket) {
			d.Flush()
			d.MoveTo(theirs)
			d.Recovery.LogClock()
			d.publish()
			cause := d.Trace.Cause()
			d.Callback = true
			d.Clock.FireNext()
			d.Callback = false
			d.settle()
			d.Trace.Follow(cause, nil)
			continue
		}
		if c == nil {
			d.MoveTo(target)
			d.Recovery.LogClock()
			return
		}
		d.MoveTo(at)
		n := c.Subtask().Node
		if err := guard.Check(d.Now(), ticket); err != nil {
			n.Blame("")
			d.Mistake("%w", err)
		}
		c.FireDue(due)
		// What the subtasks of one node emit at one instant may interleave.
		if d.Explorer != nil {
			if next, _, _ := d.firstClocked(due); next == nil || next.Subtask().Node != n {
				d.Flush()
			}
		}
	}
}

func (d *Driver) firstClocked(limit int64) (first flow.Timers, due int64, ticket uint64) {
	for _, c := range d.Clocked() {
		if t, ok := c.Next(timers.Processing, limit); ok && (first == nil || t.At < due || t.At == due && t.Ticket < ticket) {
			first, due, ticket = c, t.At, t.Ticket
		}
	}
	return first, due, ticket
}

// nextClocked finds whose timer fires next. An Explorer may pick any subtask
// whose timer is due at the same time.
func (d *Driver) nextClocked(limit int64) (next flow.Timers, due int64, ticket uint64) {
	next, due, ticket = d.firstClocked(limit)
	if next == nil || d.Explorer == nil {
		return next, due, ticket
	}
	tied := []flow.Timers{next}
	for _, c := range d.Clocked() {
		if _, ok := c.Next(timers.Processing, due); ok && c != next {
			tied = append(tied, c)
		}
	}
	if len(tied) > 1 {
		next = tied[d.Explorer.Tie(len(tied), func(i int) string {
			s := tied[i].Subtask()
			return s.Node.Label() + s.Node.Which(s.Index) + ": fire a processing-time timer"
		})]
	}
	return next, due, ticket
}
