// Package site finds the user's lines among the callers of the library.
package site

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"runtime"
	"strings"
)

// Site is where the user called the library. It is resolved only when shown,
// to the first of its callers that is the user's.
type Site struct{ callers [2]uintptr }

// Note remembers depth callers, one or two, from the one that is skip calls above
// its own caller. Each costs a few hundred nanoseconds.
func (s *Site) Note(skip, depth int) { runtime.Callers(skip+2, s.callers[:depth]) }

// String is the base name of the file, and the line.
func (s *Site) String() string {
	var last runtime.Frame
	for last = range Frames(s.callers[:]) {
		if Users(last) {
			break
		}
	}
	return Place(last)
}

// Place is the base name of a frame's file, and its line.
func Place(f runtime.Frame) string { return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line) }

// Frames yields the frames of callers, as runtime.Callers gives them.
func Frames(callers []uintptr) iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		for frames, more := runtime.CallersFrames(callers), true; more; {
			var f runtime.Frame
			if f, more = frames.Next(); f.PC != 0 && !yield(f) {
				return
			}
		}
	}
}

// Stack yields the calling goroutine's frames, innermost first.
func Stack() iter.Seq[runtime.Frame] {
	for size := 64; ; size *= 4 {
		callers := make([]uintptr, size)
		if n := runtime.Callers(2, callers); n < size {
			return Frames(callers[:n])
		}
	}
}

// Users reports whether a frame is the user's code rather than the library's,
// Gomega's or the Go runtime's.
func Users(f runtime.Frame) bool {
	if strings.HasSuffix(f.File, "_test.go") {
		return true
	}
	// By file, since an inlined closure is named after the function it landed in.
	_, own, _, _ := runtime.Caller(0)
	if rest, ours := strings.CutPrefix(f.File, strings.TrimSuffix(own, "harness/internal/site/site.go")); ours {
		return strings.HasPrefix(rest, "examples_test")
	}
	for _, prefix := range [...]string{"runtime.", "internal/", "reflect.", "github.com/onsi/gomega"} {
		if strings.HasPrefix(f.Function, prefix) {
			return false
		}
	}
	return true
}

type located struct{ error }

func (l located) Unwrap() error { return l.error }

// Locate puts the user's nearest line before err, for where no test prints it.
func Locate(err error) error {
	if errors.As(err, new(located)) {
		return err
	}
	for f := range Stack() {
		if Users(f) {
			return located{fmt.Errorf("%s: %w", Place(f), err)}
		}
	}
	return err
}

// Calls reports whether the function with this full name is among the callers.
func Calls(function string) bool {
	for f := range Stack() {
		if f.Function == function {
			return true
		}
	}
	return false
}
