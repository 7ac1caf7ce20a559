package service

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/show"
)

// Fault is something that went wrong in the bubble, kept for the test's goroutine to raise.
type Fault struct {
	err     error
	mistake bool // in the test, so that Try does not return it
	ending  any  // a panic by which a test framework ends the test
}

func mistake(format string, args ...any) Fault {
	return Fault{err: fmt.Errorf(format, args...), mistake: true}
}

// Raise ends the step with the fault.
func (g *Group) Raise(f Fault) {
	switch {
	case f.ending != nil:
		panic(f.ending)
	case f.mistake:
		g.rt.Spoil("%w", f.err)
	}
	if aboutTime.MatchString(f.err.Error()) {
		f.err = fmt.Errorf("%w%s", f.err, g.clockAdvice())
	}
	g.rt.Fail(f.err)
}

// Go runs the user's f on a new goroutine, and then calls done there with f's panic or
// exit, or with nil if f returned. It is called in the bubble.
func (g *Group) Go(f func(), done func(*Fault)) {
	go func() {
		fault := &Fault{err: errExited, mistake: true}
		defer func() {
			if r := recover(); step.EndsTest(r) {
				fault = &Fault{err: errors.New("it failed the test"), ending: r}
			} else if r != nil {
				fault = &Fault{err: step.Panicked(r)}
			}
			done(fault)
			g.Wake()
		}()
		f()
		fault = nil
	}()
}

var errExited = errors.New("its goroutine exited without returning, as after t.Fatal or t.Skip; return an error instead")

type failure struct {
	Fault
	p *Instance
}

// fail keeps the instance's first fault. Any goroutine may call it.
func (p *Instance) fail(f Fault) {
	if g := p.group; !p.failed.Swap(true) {
		g.locked(func() { g.failures = append(g.failures, failure{f, p}) })
	}
}

func (g *Group) failing() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.failures) > 0
}

// raise ends the step if any instance has failed. If several have, it reports them all,
// since after Try and Crash the others would never be heard of.
func (g *Group) raise() {
	g.mu.Lock()
	all, complaint := g.failures, g.complaint
	g.failures, g.complaint = nil, nil
	g.mu.Unlock()
	if complaint != nil {
		g.rt.Spoil("%w", complaint)
	}
	if len(all) == 0 {
		return
	}
	slices.SortStableFunc(all, func(a, b failure) int {
		return slices.Index(g.services, a.p.service) - slices.Index(g.services, b.p.service)
	})
	joined := all[0].Fault
	for _, f := range all[1:] {
		joined.err = fmt.Errorf("%w\nand so did %s fail: %w", joined.err, f.p.service.Node.Label(), f.err)
		if joined.mistake = joined.mistake || f.mistake; f.ending != nil {
			joined.ending = f.ending
		}
	}
	all[0].p.service.Node.Blame(all[0].p.lastTaken())
	g.Raise(joined)
}

func (p *Instance) lastTaken() string {
	var latest *feed
	for _, f := range p.feeds {
		if f.took() > 0 && (latest == nil || f.tookAt.Load() > latest.tookAt.Load()) {
			latest = f
		}
	}
	if latest == nil {
		return ""
	}
	if record := latest.at(int(latest.next.Load() - 1)); record != nil {
		return "after record " + brief(record)
	}
	return ""
}

func brief(record any) string { return show.Brief(flow.Value(record)) }

// spoil ends the step with a mistake that concerns the service.
func (s *Service) spoil(format string, args ...any) {
	s.Node.Blame("")
	s.group.rt.Spoil(format, args...)
}

func (g *Group) whereabouts() string {
	all := g.bubble.Goroutines().Where(virtual.Goroutine.Users)
	if len(all) == 0 {
		return "; its goroutines have all exited"
	}
	text := "; the bubble's goroutines are waiting:" + all.String()
	if slices.ContainsFunc(all, mayAwaitRealTime) && !g.departed() {
		text += g.clockAdvice()
	}
	return text
}

// mayAwaitRealTime reports whether a goroutine sleeps, or waits in something that goes by a
// limiter's name. A stack does not show whether any other wait is for a timer.
func mayAwaitRealTime(r virtual.Goroutine) bool {
	return r.Sleeps() || r.Receives() && slices.ContainsFunc([]string{"/rate.", "Limit", "limit", "Throttl", "throttl", "Bucket", "bucket"}, r.Calls)
}

// aboutTime matches the errors of libraries that have seen the clock jump back.
var aboutTime = regexp.MustCompile(`(?i)clock|backwards|not yet valid|not valid yet|before issued|in the (future|past)|epoch|timestamp|2000-01-01`)

// clockAdvice is for failures that a library may cause by having read the real clock.
func (g *Group) clockAdvice() string {
	if time.Since(g.rt.Time()) < 24*time.Hour {
		return ""
	}
	return fmt.Sprintf("\nthe bubble's clock is in %d; if a rate limiter, token or ID generator has read the real one before, "+
		"make it inside the bubble, or pass harness.ClockStart(time.Now()) to New", g.rt.Time().Year())
}
