// Package explore runs a test body under many schedules, and shrinks and prints
// the first one that fails.
//
// A run has two kinds of choice. A decision is the next of a sequence that is the same
// whenever the earlier ones are, such as which lane delivers next; a policy makes those,
// and a tree of them keeps runs from repeating. A strike is trouble at a site in goroutine
// code, whose order Go chooses; a plan makes those, and runs are repeated on purpose.
package explore

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
)

// Config bounds a search.
type Config struct {
	Budget int
	Seed   uint64
	// Troubles says which kinds are switched on, beside timing.
	Troubles [schedule.Troubles]bool
}

// Checking that state is not changed in place means copying it for each record, so
// only the first runs and a sample of the others do it.
const (
	watchFirst = 64
	watchEvery = 16
)

// bareEvery is how often a body with goroutines is run as a plain test again. Only then do
// the search's own locks not order those goroutines for the race detector.
const bareEvery = 16

type search struct {
	Config
	t       step.TB
	body    func(step.TB)
	nameSum uint32 // a hash of the test's name
	rng     *rand.Rand
	runs    int
	first   *run

	mapped   *run // the test's own order, with every choice that it has
	decks    []*deck
	policies int
	tried    tree
	asked    [kinds]bool // the kinds of decision that have come up

	hosts    bool // the body has goroutines
	memory   any
	sites    sites
	setAside int
	whyAside string
}

// Explore fails t if body fails under any schedule that it tries.
func Explore(t step.TB, config Config, body func(step.TB)) {
	t.Helper()
	s := &search{Config: config, t: t, body: body, nameSum: mixText(0, t.Name())}
	if err := s.explore(); err != nil {
		t.Fatalf("harness: Explore: %v", err)
	}
}

func (s *search) readEnvironment() (err error) {
	if text := os.Getenv("STREAMTEST_BUDGET"); text != "" {
		if s.Budget, err = strconv.Atoi(text); err != nil || s.Budget < 1 {
			return fmt.Errorf("STREAMTEST_BUDGET is %q; set it to a number of schedules, 1 or more", text)
		}
	}
	if text := os.Getenv("STREAMTEST_SEED"); text != "" {
		if s.Seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return fmt.Errorf("STREAMTEST_SEED is %q; set it to a whole number, 0 or more", text)
		}
	}
	if s.Budget < 1 {
		return fmt.Errorf("the budget is %d schedules, but must be at least 1", s.Budget)
	}
	return nil
}

func (s *search) explore() error {
	s.t.Helper()
	if err := s.readEnvironment(); err != nil {
		return err
	}
	if token := os.Getenv("STREAMTEST_SCHEDULE"); token != "" {
		if done, err := s.replay(token); done {
			return err
		}
	}
	s.rng = rand.New(rand.NewPCG(s.Seed, 0))
	for s.runs < s.Budget && !s.complete() {
		r := s.next()
		r.watching = s.runs < watchFirst || s.runs%watchEvery == 0
		s.runs++
		if stop, err := s.judge(r); stop {
			return err
		}
	}
	s.first.forwardLogs()
	s.t.Logf("harness: Explore: %s", s.summary())
	return nil
}

// complete reports whether every schedule has run, which is never so with goroutines.
func (s *search) complete() bool { return !s.hosts && s.tried.complete() }

// next returns the run to make next. The first is the test as it is written. The
// budget after that is shared from the start: half for the decks of moves, by turns,
// and a quarter each for moves of any length and for seeded schedules. None repeats an
// earlier one, so they come to all orders if the budget allows.
func (s *search) next() *run {
	if s.mapped == nil || s.hosts && s.runs%bareEvery == 0 {
		r := s.newRun(listed(nil), fixed(nil))
		r.bare, r.mapping = s.runs%bareEvery == 0, s.mapped == nil
		return r
	}
	if !s.hosts {
		return s.newRun(&novel{s.nextPolicy(), s.tried.root}, fixed(nil))
	}
	var p policy = listed(nil)
	if s.rng.IntN(2) == 0 {
		p = s.nextPolicy()
	}
	return s.newRun(p, newSwarm(s.rng, &s.sites))
}

func (s *search) nextPolicy() policy {
	if s.policies++; s.policies%2 == 1 {
		for i := range s.decks {
			if move := s.decks[(s.policies/2+i)%len(s.decks)].deal(); move != nil {
				return move
			}
		}
	}
	if s.policies%4 == 2 && len(s.decks) > 0 {
		return oneOf(s.rng, s.decks...).draw(s.rng)
	}
	return newSeeded(s.rng, len(s.mapped.decisions))
}

// judge runs r and reports whether the search is over.
func (s *search) judge(r *run) (stop bool, err error) {
	s.t.Helper()
	if s.first == nil {
		s.first = r
	}
	if !r.execute() {
		return true, nil
	}
	if r.fails() {
		return true, s.explain(r)
	}
	if r.harnesses == 0 {
		return true, fmt.Errorf("the body made no harness with its t, so there was nothing to explore; call harness.New(t) inside it, with the t that it is given")
	}
	if r.aside != "" {
		s.setAside, s.whyAside = s.setAside+1, r.aside
		s.sites.blame(r.strikes)
	}
	if r.wasBare {
		return false, nil
	}
	if s.mapped == nil {
		s.mapped, s.decks = r, r.decks(s.rng)
	}
	if s.hosts {
		s.sites.count(r.visits)
	} else if r.watching && r.script != s.mapped.script || !s.tried.add(r.decisions) {
		return true, notDeterministic("it took other steps than before, under the same choices")
	}
	return false, nil
}

func notDeterministic(evidence string) error {
	return fmt.Errorf("the body is not deterministic, so its schedules cannot be searched or replayed; "+
		"make all that it changes inside it, and take no input from a map's order, the wall clock or unseeded randomness\n%s", evidence)
}
