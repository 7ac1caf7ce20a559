// Package spy is a fake test, for the tests of this module that expect a failure.
package spy

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// T keeps what a test would print. Like package testing, it places each failure
// at the first caller that has not called Helper.
type T struct {
	Failures, Logs []string
	// Lines has "file.go:12" for each failure.
	Lines []string
	// Skip makes the test count as skipped.
	Skip bool

	helpers  []string
	cleanups []func()
}

// Run runs body and then its cleanups, each of which Fatalf ends with
// runtime.Goexit, and returns what they reported.
func Run(body func(t *T)) *T {
	t := &T{}
	t.Cleanup(func() { body(t) })
	for len(t.cleanups) > 0 {
		last := len(t.cleanups) - 1
		f, done := t.cleanups[last], make(chan struct{})
		t.cleanups = t.cleanups[:last]
		go func() {
			defer close(done)
			f()
		}()
		<-done
	}
	return t
}

// Failure is all the failures, a line apart.
func (t *T) Failure() string { return strings.Join(t.Failures, "\n") }

// Log is all that was logged, a line apart.
func (t *T) Log() string { return strings.Join(t.Logs, "\n") }

func callers() *runtime.Frames {
	pcs := make([]uintptr, 64)
	return runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
}

// Helper implements harness.TB.
func (t *T) Helper() {
	if caller, _ := callers().Next(); !slices.Contains(t.helpers, caller.Function) {
		t.helpers = append(t.helpers, caller.Function)
	}
}

// Name implements harness.TB.
func (t *T) Name() string { return "spy" }

// Cleanup implements harness.TB.
func (t *T) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

// Failed implements harness.TB.
func (t *T) Failed() bool { return len(t.Failures) > 0 }

// Skipped reports Skip.
func (t *T) Skipped() bool { return t.Skip }

// Logf implements harness.TB.
func (t *T) Logf(format string, args ...any) { t.Logs = append(t.Logs, fmt.Sprintf(format, args...)) }

// Errorf implements harness.TB.
func (t *T) Errorf(format string, args ...any) { t.fail(callers(), fmt.Sprintf(format, args...)) }

// Fatalf implements harness.TB.
func (t *T) Fatalf(format string, args ...any) {
	t.fail(callers(), fmt.Sprintf(format, args...))
	runtime.Goexit()
}

func (t *T) fail(frames *runtime.Frames, message string) {
	f, more := frames.Next()
	for more && slices.Contains(t.helpers, f.Function) {
		f, more = frames.Next()
	}
	t.Failures, t.Lines = append(t.Failures, message), append(t.Lines, fmt.Sprintf("%s:%d", path.Base(f.File), f.Line))
}
