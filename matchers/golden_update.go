package matchers

import (
	"fmt"
	"os"
	"path"
	"reflect"
	"runtime"
	"strings"
	"time"

	"github.com/streamtest/streamtest/internal/golden"
	"github.com/streamtest/streamtest/internal/link"
)

const (
	// goldenQuiet is how long a polled output must stay the same to be stored.
	goldenQuiet = 250 * time.Millisecond
	// goldenPatience is how many such periods one poll waits for that.
	goldenPatience = 8
)

// A goldenAssertion is what an update has to know about the assertion that runs
// it. Gomega tells a matcher none of this, so it is read from the call stack.
type goldenAssertion struct {
	negated bool   // the output is one that the file should not hold
	polling bool   // the output may not be complete yet
	nested  bool   // in a polled function, which makes a new matcher for each poll
	line    string // the user's file and line
	id      string // the same for all polls of one assertion, and for no other test
}

func callingAssertion() goldenAssertion {
	var a goldenAssertion
	pcs := make([]uintptr, 256)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	inGomega := false
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if strings.HasPrefix(f.Function, "github.com/onsi/gomega") {
			inGomega = true
			a.polling = a.polling || strings.Contains(f.Function, "AsyncAssertion)")
			a.nested = a.nested || !a.polling && strings.Contains(f.Function, "(*Assertion)")
			for _, negation := range []string{").NotTo", ").ToNot", ").ShouldNot", "NotMatcher).Match"} {
				a.negated = a.negated || strings.HasSuffix(f.Function, negation)
			}
		} else if inGomega && a.line == "" {
			a.line = fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
		}
	}
	if a.line == "" {
		a.line = "another line"
	}
	// Tests and specs each have a goroutine, whose number heads its trace.
	trace := make([]byte, 64)
	goroutine, _, _ := strings.Cut(string(trace[:runtime.Stack(trace, false)]), "[")
	a.id = fmt.Sprint(os.Getpid(), goroutine, a.line)
	return a
}

// goldenPolls is what a matcher remembers of an output that it cannot read again itself.
type goldenPolls struct {
	last  *golden.Snapshot
	since time.Time
}

// settled returns a polled output once it is fit to store, or else why it is not.
// Storing it at the first poll would end the polling with a part of the output.
func (m *goldenMatcher) settled(actual any, now *golden.Snapshot, nested bool) (final *golden.Snapshot, notYet string, err error) {
	isSink := reflect.TypeOf(actual).Kind() == reflect.Pointer
	if isSink && link.Of(actual) == nil { // goroutines fill it
		for waits, before := 0, (*golden.Snapshot)(nil); before == nil || !now.Same(before); waits++ {
			if waits == goldenPatience {
				return nil, "the output keeps changing", nil
			}
			time.Sleep(goldenQuiet)
			before = now
			if now, err = golden.Take(actual, m.opts); err != nil {
				return nil, "", err
			}
		}
	}
	if mismatch, err := now.Compare(m.path); mismatch == nil && err == nil {
		return now, "", nil
	}
	if now.Len() == 0 {
		return nil, "the output is empty; if it should be, use EmitNothing", nil
	}
	if isSink || nested {
		return now, "", nil
	}
	if m.polls.last == nil || !now.Same(m.polls.last) {
		m.polls.last, m.polls.since = now, time.Now()
	}
	if time.Since(m.polls.since) < goldenQuiet {
		return nil, fmt.Sprintf("the polling ended before the output had stayed the same for %v; poll the sink itself, or use Expect", goldenQuiet), nil
	}
	return now, "", nil
}
