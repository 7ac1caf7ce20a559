package flow

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/streamtest/streamtest/internal/show"
)

// failure ends a step. It is raised as a panic, so that the path of a record
// carries no error checks.
type failure struct {
	err     error
	mistake bool // in the test; otherwise the user's function failed
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// Abort is a panic that ends a test. It passes through a step untouched.
type Abort struct{}

// Protect runs f, which an Abort may end.
func Protect(f func()) {
	defer func() {
		r := recover()
		if _, aborted := r.(Abort); r != nil && !aborted {
			panic(r)
		}
	}()
	f()
}

// tried carries a failure from a step to the Try around it.
type tried struct{ err error }

// Mistake ends the running step with a fault in the test.
func (rt *Runtime) Mistake(format string, args ...any) {
	rt.raise(&failure{fmt.Errorf(format, args...), true})
}

// Fail ends the running step with an error from the user's function.
func (rt *Runtime) Fail(err error) { rt.raise(&failure{err, false}) }

// Misuse is Mistake for code that the user may also call between steps.
func (rt *Runtime) Misuse(format string, args ...any) {
	if insideStep() {
		rt.Mistake(format, args...)
	}
	rt.T.Fatalf("%v", Locate(fmt.Errorf("harness: "+format, args...)))
}

// raise keeps the failure, so that a recover in the user's code cannot hide it.
func (rt *Runtime) raise(f *failure) {
	if rt.raised == nil {
		rt.raised = f
	}
	panic(f)
}

// Blame says what the node was doing when the step failed. Operators call it
// while the panic unwinds, so the first, which is the innermost, counts.
func (n *Node) Blame(doing string) {
	if n.Runtime.culprit == "" {
		n.Runtime.culprit = strings.TrimSuffix(n.Label()+", "+doing, ", ")
	}
}

// BlameRecord is Blame for a node without keys.
func (n *Node) BlameRecord(v any) { n.Blame("on record " + show.Brief(v)) }

// BlameUnless is deferred around a record, and blames it unless *done is set.
// A deferred call costs less than noting each record in case it fails.
func BlameUnless[T any](done *bool, n *Node, v T) {
	if !*done {
		n.BlameRecord(v)
	}
}

// caught turns the end of a failed step into its error. r is what was
// recovered, and returned says that the step went on to its end regardless.
func (rt *Runtime) caught(verb string, r any, returned bool) error {
	f, culprit := rt.raised, rt.culprit
	rt.raised, rt.culprit, rt.callback = nil, "", false
	// A step that was refused before it reached an operator has spoilt nothing.
	if refused := f != nil && f.mistake && culprit == ""; !refused && rt.phase <= running {
		rt.phase, rt.broken = failed, true
	}
	switch {
	case endsTest(r):
		panic(r)
	case f == nil && returned:
		f = &failure{err: errors.New("it panicked, and a function upstream recovered that around its emit; recover only around that function's own work")}
	case f == nil && r == nil:
		return nil // runtime.Goexit, as t.Fatal calls it
	case f == nil:
		f = &failure{err: Panicked(r)}
	}
	if rt.Explorer != nil {
		if step, later := rt.scheduler.Abandon(); step != nil {
			verb = fmt.Sprintf("the held step (%.200s)", step)
			for _, s := range later { // in a plain run, the failure would have come first
				s.(InputStep).Withdraw()
			}
		}
	}
	if culprit != "" {
		verb += ": " + culprit
	}
	return &failure{fmt.Errorf("harness: %s: %w", verb, f.err), f.mistake}
}

func endsTest(r any) bool {
	if r == nil {
		return false
	}
	_, aborted := r.(Abort)
	return aborted || strings.HasPrefix(reflect.TypeOf(r).PkgPath(), "github.com/onsi/ginkgo")
}

// Panicked describes the panic r, with the user's part of its stack. It must be
// called from a deferred function.
func Panicked(r any) error {
	err, ok := r.(error)
	if !ok {
		err = errors.New(fmt.Sprint(r))
	}
	return fmt.Errorf("panic: %w%s", err, panicStack())
}

// Report fails the test with a step's error or, if the user's function failed
// within Try, ends that Try. The caller has marked itself a helper.
func (rt *Runtime) Report(err error) {
	var f *failure
	if rt.trying > 0 && errors.As(err, &f) && !f.mistake {
		panic(tried{err})
	}
	rt.T.Helper()
	rt.T.Fatalf("%v", err)
}

// Try runs steps and returns the first failure of a user's function in them.
func (rt *Runtime) Try(steps func()) (err error) {
	if rt.Explorer != nil && rt.phase != building {
		rt.Sync() // what was held before is not among the steps
	}
	rt.trying++
	defer func() {
		rt.trying--
		switch r := recover().(type) {
		case nil:
		case tried:
			err = r.err
		default:
			panic(r)
		}
	}()
	steps()
	if rt.Explorer != nil && rt.phase != building {
		rt.Sync()
	}
	return nil
}
