package harness

import (
	"github.com/streamtest/streamtest/harness/internal/explore"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
)

// Explore runs body many times, each in another order that production could
// give, and fails t if any of them fails. body must call New, and assert, with
// the t that it is given, and must make everything that it changes.
//
// The first run is the test as it is written. After that, steps on inputs whose
// order can matter are held until a sink or state is read or a Harness method is
// called. They are then delivered in any order that keeps each partition's own and
// each wire's own, and timers due together fire in any order.
//
// For the goroutine code of package bubble, Explore also varies which records come
// in one burst and which of several effects under way lands first, and it repeats,
// since Go's own choices vary. [Delays], [Faults], [Restarts] and [Crashes] add
// trouble, and combine within one schedule. Time that this takes from the code is
// given back before the test's next read, so the clock may then be further on.
//
// Explore stops when it has run every schedule or spent its budget, and logs which,
// with what it varied. A failure is shrunk, and printed with a STREAMTEST_SCHEDULE
// setting that replays it. STREAMTEST_BUDGET and STREAMTEST_SEED override the options.
func Explore(t Reporter, body func(t TB), opts ...ExploreOption) {
	t.Helper()
	if body == nil {
		t.Fatalf("harness: Explore: the body is nil; pass a function")
		return
	}
	run := func(t step.TB) { body(t.(TB)) }
	config := explore.Config{Budget: 1000, Seed: 1}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&config)
		}
	}
	explore.Explore(t, config, run)
}

// ExploreOption changes a search.
type ExploreOption struct{ apply func(*explore.Config) }

// Budget is the most schedules that Explore runs. The default is 1,000.
func Budget(schedules int) ExploreOption {
	return ExploreOption{func(c *explore.Config) { c.Budget = schedules }}
}

// Seed picks Explore's seeded schedules. The default is 1.
func Seed(seed uint64) ExploreOption {
	return ExploreOption{func(c *explore.Config) { c.Seed = seed }}
}

// Delays has Explore vary the gaps between the records that reach goroutine code,
// with some at the very instant of a timer, and how long each effect takes, so that
// one overtakes another. Most effects take up to three seconds, or about as long as the
// code's own timers, and a few stall for up to a minute and a half. Only with [Faults] does
// one miss a deadline of its context that is more than three seconds away.
func Delays() ExploreOption { return trouble(schedule.Delay) }

// Faults has Explore fail effects, one at a time and several in a row: a service's
// writes, acks, sends and own effects, and the calls of a [Writer]. A service that then
// returns an error is started again, and a Writer's pipeline restarts from its last
// checkpoint, or from the start.
func Faults() ExploreOption { return trouble(schedule.Fault) }

// Restarts has Explore cancel a service's context, during an effect or between two,
// and start the service again once it has returned. If it returns no error of its own and
// nothing else has troubled it, a goroutine that it leaves fails the test.
func Restarts() ExploreOption { return trouble(schedule.Restart) }

// Crashes has Explore kill a service just before or just after any effect, or in the
// middle of an Advance, and start it again. In a pipeline without goroutine code, it
// puts a checkpoint between any two steps, and a crash there or between any later two.
// Collect keeps the duplicates; after operators and stages, CollectCommitted does not.
func Crashes() ExploreOption { return trouble(schedule.Crash) }

func trouble(kind schedule.Trouble) ExploreOption {
	return ExploreOption{func(c *explore.Config) { c.Troubles[kind] = true }}
}
