package flow

import (
	"errors"
	"fmt"
	"time"

	"github.com/streamtest/streamtest/harness/internal/schedule"
)

// Explorer steers one run of a test that is run many times.
type Explorer interface {
	schedule.Chooser
	schedule.Varier
	// Scripted hears of each input step as the test takes it.
	Scripted(step schedule.Step)
	// Fail picks whether a call of a sink's fails.
	Fail(describe func() string) bool
	// Bare reports whether the run is to be as a plain one, with nothing held or varied.
	// It is asked only where that makes a difference.
	Bare() bool
	// Moved reports whether any step has left its place.
	Moved() bool
	// ReplayLine says how to repeat the run so far.
	ReplayLine() string
	// Host hears that the run has goroutines, whose choices are Go's own. It returns what
	// their group keeps from run to run, which build makes the first time.
	Host(build func() any) any
	// Tidy reports whether the run's story is likely to be shown.
	Tidy() bool
	// SetAside says why the run can neither pass nor fail.
	SetAside(reason string)
	// CrashNote returns a string that goes on saying how to repeat the run as that goes on.
	CrashNote() string
	// Watching reports whether this run checks that state is not changed in place,
	// which is too slow to do in every run.
	Watching() bool
}

// Watching reports whether this run checks that state is not changed in place.
func (rt *Runtime) Watching() bool { return rt.Explorer != nil && rt.Explorer.Watching() }

// InputStep is a step on an input that is not delivered at once.
type InputStep interface {
	schedule.Step
	// Replay delivers it again, after a crash.
	Replay()
	// Lane returns the partition's queue of held steps. It is nil outside Explore,
	// and for a step that does not race.
	Lane() *schedule.Lane
	// Withdraw takes back a step that will never be delivered.
	Withdraw()
}

// Text is a step that needs no more than a string to describe it.
type Text string

func (t Text) String() string { return string(t) }

// ErrFault is the error of an effect that Explore has made fail.
var ErrFault = errors.New("a fault injected by Explore")

// Note records a step on the harness itself.
func (rt *Runtime) Note(step fmt.Stringer) {
	if rt.Explorer != nil {
		rt.Explorer.Note(step)
	}
	rt.TraceStep(-1, step)
}

// Restart is what operators know of the last checkpoint and the last crash.
type Restart struct {
	// Checkpoint numbers the last complete checkpoint, from 1. It is 0 before any.
	Checkpoint int
	// Happened says that there has been a crash, and Replaying that one is under way, so that
	// what is delivered has been before.
	Happened, Replaying bool
	// Inserted says that the crash under way is the Explorer's, of which the test knows nothing.
	Inserted bool
	// Owed has a function for each piece of progress that an inserted crash took, and that in
	// production the next records would bring back. They run before the test next reads,
	// settles or moves the clock.
	Owed []func()
}

// Guest is code with goroutines and a time of its own, which the runtime keeps
// in step with its clock: a harness's bubble. Its methods run within steps.
type Guest interface {
	// Settle passes on what the guest has ready.
	Settle()
	// Run moves the guest and the clock to limit, or to the first output before it.
	Run(limit time.Duration)
	// Delivered follows each delivery under an Explorer. last says that it completes one
	// of the test's steps.
	Delivered(last bool)
	// Advancing precedes the test's Advance.
	Advancing(d time.Duration)
	// GiveBack lets as much time pass as Explore has taken from the guest.
	GiveBack()
	// Excused is when the guest has had the time to get over Explore's last trouble, or zero.
	Excused(record any) time.Time
	// HasServices reports whether it runs code whose state no checkpoint holds, and
	// Restartable whether the pipeline can be rolled back all the same.
	HasServices() bool
	Restartable() bool
	// SelfDriven reports whether it runs code that needs no input to do something.
	SelfDriven() bool
	// Finish follows the end of every input, and Cancel precedes the closing
	// that it asks for. Both may move the clock and emit.
	Finish()
	Cancel()
	// Close precedes that of the operators.
	Close(why Ending)
	// End is the last call, when the test ends, even if nothing was opened.
	End()
}
