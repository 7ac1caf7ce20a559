package step

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/streamtest/streamtest/harness/internal/site"
)

// failure ends a step. It is raised as a panic, so that the path of a record
// carries no error checks.
type failure struct {
	err     error
	mistake bool // in the test; otherwise the user's function failed
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// Mistake ends the running step with a fault in the test.
func (l *Loop) Mistake(format string, args ...any) {
	l.raise(&failure{fmt.Errorf(format, args...), true})
}

// Spoil reports a mistake in the test and marks the pipeline failed.
func (l *Loop) Spoil(format string, args ...any) {
	if l.Phase <= Running {
		l.Phase = Failed
	}
	l.Mistake(format, args...)
}

// Misuse is Mistake for code that the user may also call between steps.
func (l *Loop) Misuse(format string, args ...any) {
	if Inside() {
		l.Mistake(format, args...)
	}
	l.T.Fatalf("%v", site.Locate(fmt.Errorf("harness: "+format, args...)))
}

// Fail ends the running step with an error from the user's function.
func (l *Loop) Fail(err error) { l.raise(&failure{err, false}) }

// raise keeps the failure, so that a recover in the user's code cannot hide it.
func (l *Loop) raise(f *failure) {
	if l.raised == nil {
		l.raised = f
	}
	panic(f)
}

func (l *Loop) refuseNested(verb string) {
	if !l.Pipeline.InBubble() {
		l.Mistake("%s was called during another step; emit from the function, or take the step from the test", verb)
	}
	// A panic in the bubble could end the process, so the step under way reports this.
	if l.raised == nil {
		l.raised = &failure{site.Locate(fmt.Errorf("%s was called inside the bubble; emit from the stage, or take the step from the test", verb)), true}
	}
	runtime.Goexit()
}

// Blame says who was doing what when the step failed. The first call counts.
func (l *Loop) Blame(who string) {
	if l.blamed == "" {
		l.blamed = who
	}
}

// caught turns the end of a failed step into its error. r is what was recovered.
func (l *Loop) caught(verb string, r any) error {
	held := l.Pipeline.Unwind()
	f, blamed := l.raised, l.blamed
	l.raised, l.blamed, l.Callback = nil, "", false
	// A step that was refused before it reached an operator has spoilt nothing.
	if refused := f != nil && f.mistake && blamed == ""; !refused && l.Phase <= Running {
		l.Phase, l.Broken = Failed, true
	}
	switch {
	case EndsTest(r):
		panic(r)
	case f == nil && r == nil:
		return nil // runtime.Goexit, as t.Fatal calls it
	case f == nil:
		f = &failure{err: Panicked(r)}
	}
	if held != "" {
		verb = fmt.Sprintf("the held step (%.200s)", held)
	}
	if blamed != "" {
		verb += ": " + blamed
	}
	return &failure{fmt.Errorf("harness: %s: %w", verb, f.err), f.mistake}
}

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

// EndsTest reports whether r is a panic by which a test framework fails, skips or
// retries a test, and which it must therefore get back.
func EndsTest(r any) bool {
	if _, aborted := r.(Abort); aborted || r == nil {
		return aborted
	}
	t := reflect.TypeOf(r)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, framework := range [...]string{"github.com/onsi/ginkgo", "github.com/onsi/gomega", "pgregory.net/rapid"} {
		if strings.HasPrefix(t.PkgPath(), framework) {
			return true
		}
	}
	return false
}

// Skipped reports whether t is a test that was skipped.
func Skipped(t TB) bool {
	s, ok := t.(interface{ Skipped() bool })
	return ok && s.Skipped()
}

// Generated reports whether t is a case of a property test, which may have drawn no input.
func Generated(t TB) bool { return reflect.TypeOf(t).String() == "*rapid.T" }

// Panicking reports whether the caller runs while a panic unwinds, as a cleanup does
// when rapid discards a test's input.
func Panicking() bool { return site.Calls("runtime.gopanic") }

// Panicked describes the panic r, with the user's frames between it and the step.
// It must be called from a deferred function.
func Panicked(r any) error {
	const most = 8
	err, ok := r.(error)
	if !ok {
		err = errors.New(fmt.Sprint(r))
	}
	var frames []string
	for f := range site.Stack() {
		if f.Function == runFunc || len(frames) == most {
			break
		}
		if site.Users(f) {
			frames = append(frames, fmt.Sprintf("\n  in %s (%s)", path.Base(f.Function), site.Place(f)))
		}
	}
	return fmt.Errorf("panic: %w%s", err, strings.Join(frames, ""))
}
