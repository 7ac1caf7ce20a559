package matchers

import (
	"slices"
	"time"

	"github.com/streamtest/streamtest/internal/link"
)

const (
	// driverPatience is how long a poll waits for another goroutine to move the clock.
	driverPatience = 100 * time.Millisecond
	// repeatedPasses is how many polls may pass on a stopped pipeline before polling
	// ends. Gomega fails a MustPassRepeatedly that is told to end sooner.
	repeatedPasses = 10
)

// polls is what a matcher knows of the Eventually or Consistently that is running it.
type polls struct {
	of        identity
	announced bool   // the next Match is a poll
	held      bool   // the last Match's verdict
	settled   int    // how many polls have found the pipeline stopped
	awaited   string // what waited for the clock at the last poll
}

// MatchMayChangeInTheFuture tells Eventually and Consistently to stop polling a
// harness's sink or operator to which nothing more can come. Gomega calls it
// before each poll, unless what it polls is a function.
func (m *OutputMatcher) MatchMayChangeInTheFuture(output any) bool {
	source := link.Of(output)
	if source == nil {
		return true
	}
	source.Test().Helper()
	source.Sync()
	settled := source.Settled()
	m.mu.Lock()
	defer m.mu.Unlock()
	p := &m.polls
	if id := identify(output); p.of != id {
		*p = polls{of: id}
	}
	if p.announced = true; !settled {
		return true
	}
	if p.settled++; p.settled == 1 || p.held && p.settled <= repeatedPasses {
		return true
	}
	p.settled = 0
	return false
}

// stalled returns what waits for the clock, if this Match is a poll and virtual time
// has stood still since the last one, whose verdict it returns too.
//
// A matcher cannot tell Consistently from Eventually, so it makes every second
// such poll an error. That fails Consistently, while Eventually tries again.
func (m *OutputMatcher) stalled(output any) (cause string, heldBefore bool) {
	source := link.Of(output)
	if source == nil {
		return "", false
	}
	p, polled := m.poll(identify(output))
	if !polled {
		return "", false
	}
	awaited := source.AwaitsClock()
	for waited := time.Duration(0); awaited != "" && awaited == p.awaited; waited += driverPatience / 20 {
		if waited == driverPatience {
			cause, awaited = awaited, ""
			break
		}
		time.Sleep(driverPatience / 20)
		awaited = source.AwaitsClock()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.polls.awaited = awaited
	return cause, p.held
}

// poll reports whether this Match is a poll. Gomega does not announce those of a function,
// so the call stack is asked, though only about an output that comes again.
func (m *OutputMatcher) poll(id identity) (before polls, polled bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := &m.polls
	if p.announced && p.of == id {
		p.announced = false
		return *p, true
	}
	if slices.ContainsFunc(m.seen, id.has) {
		caller := callingAssertion()
		polled = caller.polling && !caller.nested
	}
	return *p, polled
}

// A standstill is the error of a poll that virtual time did not move for.
type standstill struct {
	m      *OutputMatcher
	output any
	held   bool
	cause  string
}

func (s *standstill) Error() string {
	text := s.m.name + ": " + link.Standstill(s.cause)
	if !s.held {
		text += "\n" + s.m.message(s.output, false)
	}
	return text
}

// FormattedGomegaError has Gomega print the text, and not the fields.
func (s *standstill) FormattedGomegaError() string { return s.Error() }
