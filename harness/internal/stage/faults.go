package stage

import (
	"time"
)

// Faults is how a stage's output misbehaves. It stands for the world outside the
// pipeline, so a crash does not change it.
type Faults struct {
	group *Group
	owner member

	paused  bool
	delay   time.Duration
	writes  int
	failing map[int]error // by the count of writes
}

func (f *Faults) next() error {
	f.writes++
	return f.failing[f.writes]
}

// set is the step that makes a change, unless check has found it a mistake.
func (f *Faults) set(verb string, check, change func()) error {
	g := f.group
	return g.rt.Visit(verb, func() {
		check()
		if l := f.owner.current(); l != nil && l.launched && g.usable() {
			g.inside(func() {
				change()
				l.announce()
			})
			return
		}
		change()
	})
}

// Pause stops or resumes the taking of output.
func (f *Faults) Pause(verb string, paused bool) error {
	return f.set(verb, func() {}, func() { f.paused = paused })
}

// Slow has each write take d.
func (f *Faults) Slow(d time.Duration) error {
	return f.set("Slow", func() {
		if d < 0 {
			f.group.rt.Mistake("a write cannot take %v; pass zero or more", d)
		}
	}, func() { f.delay = d })
}

// FailWrite has the nth write from now fail with err.
func (f *Faults) FailWrite(n int, err error) error {
	return f.set("FailWrite", func() {
		if n < 1 || err == nil {
			f.group.rt.Mistake("got %d and %v; pass a number from 1, which is the next write, and an error", n, err)
		}
	}, func() { f.failing[f.writes+n] = err })
}
