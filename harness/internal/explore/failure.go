package explore

import (
	"fmt"
	"strings"
	"time"

	"github.com/streamtest/streamtest/internal/show"
)

// Goroutines need not do the same again under the same choices, so a run that has any is repeated.
const (
	sample     = 20   // runs from which a failure's rate is taken
	maxRepeats = 1000 // runs to wait for a failure to show again
	// Each part of explaining such a failure ends after this much real time, since a run that hangs is slow.
	explainFor = 1500 * time.Millisecond
)

// repeater runs a failed run's recipe, or a shorter one, again.
type repeater struct {
	*search
	watching bool
	deadline time.Time
	broken   bool // a run has failed the outer test
}

func (p *repeater) begin() { p.deadline = time.Now().Add(explainFor) }

func (p *repeater) over() bool { return p.broken || p.hosts && time.Now().After(p.deadline) }

func (p *repeater) run(r recipe, final, tidy bool) *run {
	p.t.Helper()
	again := p.newRun(r.choices, r.strikes)
	again.bare, again.watching, again.Unplaced, again.tidy = r.bare, p.watching, !final, tidy
	p.broken = !again.execute() || p.broken
	return again
}

// until returns the first of so many runs that fails, or nil.
func (p *repeater) until(r recipe, tries int, final bool) *run {
	p.t.Helper()
	for i := 0; i < tries && (i == 0 && final || !p.over()); i++ {
		if again := p.run(r, final, final && i < sample/2); again.fails() {
			return again
		}
	}
	return nil
}

// rate counts the failures in a sample of runs, which goes on while there has been none.
func (p *repeater) rate(r recipe) (failed, runs int) {
	p.t.Helper()
	for p.begin(); runs == 0 || !p.over() && (runs < sample || failed == 0 && runs < maxRepeats); runs++ {
		if p.run(r, false, false).fails() {
			failed++
		}
	}
	return failed, runs
}

// shrink returns the shortest recipe found that fails within so many tries.
func (p *repeater) shrink(best recipe, tries int) recipe {
	p.t.Helper()
	p.begin()
	try := func(r recipe) *run { return p.until(r, tries, false) }
	best.strikes = shrinkStrikes(best, try)
	best.choices = shrinkChoices(best, try)
	return best
}

// explain shrinks a failed run and describes the result.
func (s *search) explain(failed *run) error {
	s.t.Helper()
	p, recipe := &repeater{search: s, watching: failed.watching}, failed.recipe()
	if !s.hosts {
		if p.until(recipe, 1, false) != nil {
			if r := p.until(p.shrink(recipe, 1), 1, true); r != nil {
				return s.report(r, "the shortest schedule found", "")
			}
		}
		return notDeterministic(fmt.Sprintf("schedule %d failed, and passed when it was run again; the failure was\n%s\n%s\n%s",
			s.runs, failed.output(), failed.story("the schedule"), failed.ReplayLine()))
	}
	if failed.took > explainFor {
		return s.report(failed, "the schedule", "it is too slow to repeat and shrink; ")
	}
	if recipe.bare {
		// A bare run has no story, so see whether one with a story fails too.
		p.begin()
		recipe.bare = false
		recipe.bare = p.until(recipe, sample, false) == nil
	}
	fails, runs := p.rate(recipe)
	if fails == 0 {
		return s.report(failed, "the schedule", fmt.Sprintf("it failed once, and not in %s more, since Go's own choices vary; ", show.Count(runs, "run")))
	}
	// A shorter recipe that fails only by luck would make the failure hard to see again.
	shortest := p.shrink(recipe, min(3*runs/fails, 100))
	if shortFails, shortRuns := p.rate(shortest); shortFails > 0 {
		recipe, fails, runs = shortest, shortFails, shortRuns
	}
	p.begin()
	if r := p.until(recipe, maxRepeats, true); r != nil {
		failed = r
	}
	return s.report(failed, "the shortest schedule found", fmt.Sprintf("it failed in %d of %s; ", fails, show.Count(runs, "run")))
}

func (s *search) report(r *run, title, rate string) error {
	story := r.story(title)
	if s.runs > 1 && !r.wasBare && !r.moved && len(r.strikes) == 0 && !s.hosts {
		story += ", but only when steps are held, as Explore must do to move them; call h.Settle() before the test looks at a fake of its own"
	}
	return fmt.Errorf("schedule %d failed\n%s\n%s\n%s%s", s.runs, r.output(), story, rate, r.ReplayLine())
}

// replay runs the schedule that a failure printed, until that shows. It is not done if
// the schedule was another test's, as when the variable is set for a whole package.
func (s *search) replay(token string) (done bool, err error) {
	s.t.Helper()
	recipe, err := parseToken(token)
	if err != nil {
		return true, fmt.Errorf("STREAMTEST_SCHEDULE is %q; copy the whole value from a failure's replay line", token)
	}
	p, matched := &repeater{search: s, watching: true}, false
	for runs := 1; ; runs++ {
		r := p.run(recipe, true, runs%2 == 1)
		// Goroutines need not come to every site of the token in every run.
		matched = matched || r.harnesses > 0 && (r.token() == token || s.hosts && len(r.strikes) > 0 && strings.HasPrefix(r.token(), token[:8]))
		switch {
		case p.broken:
			return true, nil
		case r.fails() && runs == 1:
			return true, fmt.Errorf("the schedule in STREAMTEST_SCHEDULE failed\n%s\n%s\n%s", r.output(), r.story("the schedule"), r.ReplayLine())
		case r.fails():
			return true, fmt.Errorf("the schedule in STREAMTEST_SCHEDULE failed in run %d\n%s\n%s\n%s", runs, r.output(), r.story("the schedule"), r.ReplayLine())
		case !matched && (!s.hosts || runs == sample || !strings.HasPrefix(r.token(), token[:8])):
			s.t.Logf("harness: Explore: STREAMTEST_SCHEDULE is not a schedule of this body, which is explored as usual")
			return false, nil
		case !s.hosts || matched && runs >= max(s.Budget, maxRepeats):
			r.forwardLogs()
			s.t.Logf("harness: Explore: ran only the schedule in STREAMTEST_SCHEDULE, %s, and passed", show.Count(runs, "time"))
			return true, nil
		}
	}
}
