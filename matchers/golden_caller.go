package matchers

import (
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"
)

// An assertion is what a matcher has to know of the Gomega assertion that runs it.
// Gomega tells a matcher none of this before Match must answer, so it is read
// from the call stack: only in a run that updates, or for a sink that is matched again.
// The tests of each field notice if Gomega renames what this relies on.
type assertion struct {
	wanted  bool   // the output is one that the file should hold: it is not negated, nor one of several choices
	polling bool   // the output may not be complete yet
	nested  bool   // in a polled function, which makes a new matcher for each poll
	line    string // the user's file and line
	id      string // the same for all polls of one assertion, and for no other test
}

func callingAssertion() assertion {
	var a assertion
	var negated, choice, reached bool
	pcs := make([]uintptr, 256)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		name, inGomega := strings.CutPrefix(f.Function, "github.com/onsi/gomega")
		is := func(parts ...string) (found bool) {
			for _, part := range parts {
				found = found || inGomega && strings.Contains(name, part)
			}
			return found
		}
		a.polling = a.polling || is("(*AsyncAssertion)")
		switch {
		case a.line != "": // an assertion further out neither negates this one nor chooses
		case reached && !inGomega:
			a.line, a.nested = fmt.Sprintf("%s:%d", path.Base(f.File), f.Line), !a.polling
		default:
			reached = reached || is("Assertion).")
			choice = choice || is("(*OrMatcher)", "(*ContainElement", "(*ConsistOfMatcher)")
			negated = negated != is("(*NotMatcher)", "Assertion).NotTo", "Assertion).ToNot", "Assertion).ShouldNot")
			// An AsyncAssertion's NotTo and ToNot call its ShouldNot.
			negated = negated != is("(*AsyncAssertion).NotTo", "(*AsyncAssertion).ToNot")
		}
	}
	if a.wanted = !negated && !choice; a.line == "" {
		a.line = "another line"
	}
	// Tests and specs each have a goroutine, whose number heads its trace.
	trace := make([]byte, 64)
	goroutine, _, _ := strings.Cut(string(trace[:runtime.Stack(trace, false)]), "[")
	a.id = fmt.Sprint(os.Getpid(), goroutine, a.line)
	return a
}
