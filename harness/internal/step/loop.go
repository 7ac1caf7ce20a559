// Package step is the frame of everything that a test does to a pipeline. It lets
// one step run at a time, knows which steps may still follow, and turns the panic
// that ends a failed step into an error at the user's line.
package step

import (
	"sync"
	"sync/atomic"

	"github.com/streamtest/streamtest/harness/internal/site"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/standin"
)

// TB is harness.Reporter.
type TB = standin.TB

// Outermost returns the user's own test, where t is one that Explore passes to its body.
func Outermost(t TB) TB {
	if body, ok := t.(interface{ Unwrap() TB }); ok {
		return Outermost(body.Unwrap())
	}
	return t
}

// Phase is how far a pipeline has got.
type Phase uint8

// A pipeline that has Failed runs again after a crash.
const (
	Building Phase = iota
	Running
	Failed
	Finished
	Cancelled
)

// Pipeline is what a Loop takes steps on.
type Pipeline interface {
	// Start opens the operators, before the first step.
	Start()
	// Deliver runs the input steps that were held back, before a read.
	Deliver()
	// Rest ends each step of a running pipeline, and lets its bubble settle.
	Rest()
	// Publish shows a step's output in the sinks, even if the step failed.
	Publish()
	// Unwind follows a failure. It blames the operator that was running, and returns
	// the held step that led there, or "".
	Unwind() (step string)
	// InBubble reports whether the caller is a goroutine of the pipeline's bubble.
	InBubble() bool
}

// Loop runs the steps of one pipeline, each on the goroutine of whoever takes it.
// Its lock guards the exported fields and the whole pipeline.
type Loop struct {
	T        TB
	Pipeline Pipeline
	Phase    Phase
	// Over is set once the test has ended, and Stepped once it has taken a step.
	Over, Stepped bool
	// Broken is set by the first failure, which explains an operator's silence.
	Broken bool
	// Callback is set while a timer of the user's clock runs, and no operator does.
	Callback bool
	// Lazy says that a read has something to run first. Any goroutine may load it.
	Lazy atomic.Bool
	// OnFailure, if set, hears of the error of each step that fails.
	OnFailure func(verb string, err error)

	mu     sync.Mutex
	trying int
	raised *failure
	blamed string
}

// Init readies the loop, which must not move afterwards.
func (l *Loop) Init(t TB, p Pipeline) {
	l.T, l.Pipeline = t, p
	l.Lazy.Store(true)
}

// Do runs f as a step. If admit is set the pipeline must be able to run, and is
// started first.
func (l *Loop) Do(verb string, admit bool, f func()) error {
	if !l.mu.TryLock() {
		if l.nested() {
			l.refuseNested(verb)
		}
		if err := l.await(verb); err != nil {
			return err
		}
	}
	return l.run(verb, admit, f)
}

// Feed is Do for a step on an input, which a callback on the harness's clock may
// also take.
func (l *Loop) Feed(verb string, f func()) error {
	switch {
	case l.mu.TryLock():
		return l.run(verb, true, f)
	case !l.nested() || !l.Callback:
		return l.Do(verb, true, f)
	}
	l.Callback = false
	f()
	l.Callback = true
	return nil
}

func (l *Loop) nested() bool { return Inside() || l.Pipeline.InBubble() }

const runFunc = "github.com/streamtest/streamtest/harness/internal/step.(*Loop).run"

// Inside reports whether the calling goroutine is running a step. It is slow, so
// it is asked only when the lock is found taken.
func Inside() bool { return site.Calls(runFunc) }

// run is entered with the lock. Inside looks for it by name.
func (l *Loop) run(verb string, admit bool, f func()) (err error) {
	done := false
	defer l.leave()
	defer func() {
		if !done || l.raised != nil {
			if err = l.caught(verb, recover()); err != nil && l.OnFailure != nil {
				l.OnFailure(verb, err)
			}
		}
	}()
	if admit {
		if l.Phase != Running || l.Over {
			l.Admit()
		}
		l.Stepped = true
	}
	f()
	if l.Phase == Running && !l.Over {
		l.Pipeline.Rest()
	}
	done = true
	return nil
}

func (l *Loop) leave() {
	l.Pipeline.Publish()
	l.mu.Unlock()
}

// Admit starts the pipeline if that is yet to be done, or ends the step if the
// pipeline can take none.
func (l *Loop) Admit() {
	switch {
	case l.Over:
		l.Mistake("the test that made this harness has ended; make a new harness for each test, in BeforeEach or in the test itself")
	case l.Phase == Building:
		l.Phase = Running
		l.Pipeline.Start()
	case l.Phase == Failed:
		l.Mistake("the pipeline has failed, so only reads, Crash and Cancel are allowed; call Checkpoint before the failure and Crash after it to go on")
	case l.Phase == Finished:
		l.Mistake("no step may follow Finish; move this one before it")
	case l.Phase == Cancelled:
		l.Mistake("no step may follow Cancel; move this one before it")
	}
}

// Test returns what each function between the user's line and Sync must call
// Helper on. Marking a helper is slow, so it is the real test only if a read could fail.
//
//go:noinline
func (l *Loop) Test() link.Test {
	if l.Lazy.Load() {
		return l.T
	}
	return link.NoTest{}
}

// Sync starts the pipeline and delivers held steps, as any read must first.
// During a step, and after the test, it does nothing.
func (l *Loop) Sync() {
	if !l.Lazy.Load() || !l.mu.TryLock() {
		return
	}
	err := l.run("a read", false, func() {
		if l.Phase == Building && !l.Over {
			l.Admit()
		}
		if l.Phase == Running && !l.Over {
			l.Pipeline.Deliver()
		}
	})
	if err != nil {
		l.T.Helper()
		l.Report(err)
	}
}

// Inspect runs f, which reads operators' state, when no other goroutine changes it.
func (l *Loop) Inspect(f func()) {
	l.Test().Helper()
	l.Sync()
	switch {
	case l.mu.TryLock():
		defer l.mu.Unlock()
	case !l.nested():
		if err := l.await("a read"); err != nil {
			l.T.Errorf("%v", site.Locate(err))
			return
		}
		defer l.mu.Unlock()
	}
	f()
}

// Peek is Inspect for a reader that must not wait. It reports false, and does not
// call f, during a step.
func (l *Loop) Peek(f func()) bool {
	if !l.mu.TryLock() {
		return false
	}
	defer l.mu.Unlock()
	f()
	return true
}
