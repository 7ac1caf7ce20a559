package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/step"
)

// maxFailures is how many calls of sinks may fail in one run.
const maxFailures = 2

// decision is one choice among two or more.
type decision struct {
	choice, width int32
	shape         uint32 // a hash of what there was to choose from
}

// line is one step of a run's history.
type line struct {
	fmt.Stringer
	moved bool
}

// run is one execution of the body. It is the flow.Explorer of its harnesses.
type run struct {
	test
	search    *search
	policy    policy // makes its decisions
	plan      plan   // makes its choices at sites
	bare      bool   // nothing is to be held or varied
	watching  bool
	tidy      bool
	harnesses int

	took    time.Duration // in real time
	wasBare bool          // being bare made a difference
	aside   string        // why it does not count, or ""

	decisions []decision
	steps     uint32 // input steps taken so far
	script    uint32 // a hash of those before the first decision, if watching
	faults    int    // 1 after the checkpoint, 2 after the crash
	failures  int
	moved     bool

	visits  map[siteID]int32
	strikes []strike
	note    *crashNote // nil until a goroutine is given it

	history   []line
	overtaken []fmt.Stringer
	moving    int // notes to come that are the run's own doing

	// One run maps its choices, from which the moves are made.
	mapping bool
	points  []mapped
}

// recipe is all that it takes to repeat a run.
type recipe struct {
	choices listed
	strikes fixed
	bare    bool
}

func (s *search) newRun(p policy, plan plan) *run {
	r := &run{search: s, policy: p, plan: plan}
	r.init(r, s.t)
	if s.mapped != nil {
		r.decisions = make([]decision, 0, len(s.mapped.decisions)+4)
		r.history = make([]line, 0, len(s.mapped.history))
	}
	return r
}

// Of returns the explorer behind the t that a body was given, and whether this
// is a run that a failure may show. For any other t it returns nil.
func Of(t step.TB) (explorer flow.Explorer, final bool) {
	body, ok := t.(*test)
	if !ok {
		return nil, false
	}
	body.run.harnesses++
	return body.run, !body.Unplaced
}

func (r *run) decide(p point) int {
	p.index = len(r.decisions)
	choice := r.policy.choose(p)
	if r.mapping {
		r.points = append(r.points, p.mapped())
	}
	if p.width < 2 {
		return 0
	}
	if r.search.asked[p.kind] = true; choice >= p.width {
		choice = 0
	}
	shape := mix(r.steps, uint32(p.kind))
	for _, l := range p.lanes {
		shape = mix(shape, uint32(l.ID))
	}
	if r.decisions = append(r.decisions, decision{int32(choice), int32(p.width), shape}); choice != 0 {
		r.moved = true
		r.noteForCrash()
	}
	return choice
}

func mix(hash, v uint32) uint32 { return (hash^v)*16777619 + 1 }

func mixText(hash uint32, text string) uint32 {
	for _, c := range []byte(text) {
		hash = mix(hash, uint32(c))
	}
	return hash
}

// Order implements schedule.Chooser.
func (r *run) Order(ready []*schedule.Lane) int {
	choice := r.decide(point{kind: order, width: len(ready), lanes: ready})
	if choice != 0 {
		r.overtaken = append(r.overtaken, ready[choice].Head(), ready[0].Head())
	}
	return choice
}

// described is a step whose text is made only if it is shown.
type described func() string

func (d described) String() string { return d() }

// Tie implements schedule.Chooser.
func (r *run) Tie(n int, describe func(int) string) int {
	choice := r.decide(point{kind: tie, width: n})
	if choice != 0 {
		r.Tell(described(func() string { return describe(choice) }), true)
	}
	return choice
}

// Fault implements schedule.Chooser. A run has at most one checkpoint and one
// crash of its own.
func (r *run) Fault() (checkpoint, crash bool) {
	if r.faults == 2 {
		return false, false
	}
	before := r.faults
	r.moving = r.decide(point{kind: fault, width: 3 - before})
	r.faults += r.moving
	return before == 0 && r.faults > 0, r.faults == 2
}

// Fail implements flow.Explorer.
func (r *run) Fail(describe func() string) bool {
	if r.failures == maxFailures || r.decide(point{kind: failure, width: 2}) == 0 {
		return false
	}
	r.failures++
	r.Tell(described(describe), true)
	return true
}

// Note implements schedule.Chooser.
func (r *run) Note(step interface{ String() string }) {
	moved := false
	if _, held := step.(schedule.Step); held {
		for i := len(r.overtaken) - 2; i >= max(len(r.overtaken)-4, 0); i -= 2 {
			moved = moved || r.overtaken[i] == fmt.Stringer(step)
		}
	} else if moved = r.moving > 0; moved {
		r.moving--
	}
	r.Tell(step, moved)
}

// Tell implements schedule.Varier.
func (r *run) Tell(step fmt.Stringer, moved bool) { r.history = append(r.history, line{step, moved}) }

// Scripted implements flow.Explorer.
func (r *run) Scripted(step schedule.Step) {
	r.steps++
	if r.watching && len(r.decisions) == 0 && !r.search.hosts {
		r.script = mixText(r.script, step.String())
	}
}

// Varies implements schedule.Varier.
func (r *run) Varies(kind schedule.Trouble) bool {
	return kind == schedule.Timing || r.search.Troubles[kind]
}

// Pick implements schedule.Varier.
func (r *run) Pick(site schedule.Site, draw func(*rand.Rand) int64) int64 {
	if r.visits == nil {
		r.visits = make(map[siteID]int32, len(r.search.sites.all))
	}
	at := r.search.sites.find(site)
	v := visit{at.id, r.visits[at.id]}
	r.visits[at.id]++
	value := r.plan.pick(at, v, draw)
	if value != 0 {
		r.strikes = append(r.strikes, strike{v, value})
		r.noteForCrash()
	}
	return value
}

// Bare implements flow.Explorer.
func (r *run) Bare() bool {
	r.wasBare = r.bare
	return r.bare
}

// Host implements flow.Explorer.
func (r *run) Host(build func() any) any {
	s := r.search
	if !s.hosts {
		s.hosts, s.memory = true, build()
	}
	return s.memory
}

// Moved implements flow.Explorer.
func (r *run) Moved() bool { return r.moved }

// Watching implements flow.Explorer.
func (r *run) Watching() bool { return r.watching }

// Tidy implements flow.Explorer.
func (r *run) Tidy() bool { return r.tidy }

// SetAside implements flow.Explorer.
func (r *run) SetAside(reason string) {
	if !r.Failed() {
		r.aside = reason
	}
}

// fails reports whether the run counts, and has failed.
func (r *run) fails() bool { return r.Failed() && r.aside == "" }

// recipe is what repeats the run.
func (r *run) recipe() recipe {
	choices := make(listed, len(r.decisions))
	for i, d := range r.decisions {
		choices[i] = d.choice
	}
	for len(choices) > 0 && choices[len(choices)-1] == 0 {
		choices = choices[:len(choices)-1]
	}
	return recipe{slices.Clip(choices), r.strikes, r.wasBare}
}

// execute runs the body and its cleanups. If they fail the outer test instead
// of their own, it logs the schedule and returns false or passes the panic on.
func (r *run) execute() (contained bool) {
	outer := r.search.t
	outer.Helper()
	failedBefore, returned, began := outer.Failed(), false, time.Now()
	defer func() {
		r.took = time.Since(began)
		contained = returned && (failedBefore || !outer.Failed())
		if !contained && !r.Skipped() {
			r.ended = true
			r.cleanUp()
			r.forwardLogs()
			outer.Logf("harness: Explore: the test ended in the schedule below, which is not shrunk because the failure did not go through the body's t; "+
				"assert with that t, or with NewWithT(t)\n%s\n%s", r.story("the schedule"), r.ReplayLine())
		}
		r.cleanUp()
	}()
	step.Protect(func() { r.search.body(&r.test) })
	r.cleanUp()
	returned = true
	return false
}
