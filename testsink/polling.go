package testsink

import (
	"cmp"
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/streamtest/streamtest/internal/link"
)

// polls watches Gomega poll one of a sink's own methods, as in Consistently(out.Values).
// No matcher learns of that, and a read cannot tell Consistently from Eventually. But an
// Eventually ends as soon as the sink is right, so an assertion that polled an unchanged
// sink to its end, and passed, was waiting to see that nothing more came.
type polls struct {
	mu      sync.Mutex
	first   uintptr // where Gomega takes an assertion's first poll, which is not where it takes the rest
	size    int     // at the present assertion's first poll
	awaited string  // what waited for the clock then
	blind   error   // set while neither has changed since
	earlier error   // that of an assertion that has ended
}

// polled follows a read of a harness's sink that found size records.
//
//go:noinline
func polled(s *sink, size int) {
	source := link.Of(s)
	if source == nil {
		return
	}
	poll, user := pollingFrames()
	if poll == 0 {
		return
	}
	awaited, p := source.AwaitsClock(), &s.polls
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first == 0 {
		p.first = poll
		source.CheckAtEnd(p.check)
	}
	switch {
	case poll == p.first:
		p.size, p.awaited, p.earlier, p.blind = size, awaited, cmp.Or(p.earlier, p.blind), nil
	case size == p.size && awaited == p.awaited && awaited != "":
		p.blind = fmt.Errorf("testsink: the assertion at %s: %s", user, link.Standstill(awaited))
	default:
		p.awaited, p.blind = "", nil
	}
}

func (p *polls) check() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.earlier, p.blind)
}

// pollingFrames returns the place in Gomega that is calling a sink's method directly, or
// else 0, and the line of the assertion. The tests of Consistently notice if Gomega changes.
func pollingFrames() (poll uintptr, user string) {
	const skip = 4 // Callers, this function, polled and the method
	var caller [1]uintptr
	if runtime.Callers(skip, caller[:]); runtime.FuncForPC(caller[0]-1).Name() != "reflect.Value.call" {
		return 0, ""
	}
	pcs := make([]uintptr, 16)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(skip+2, pcs)])
	f, _ := frames.Next()
	for ; strings.HasPrefix(f.Function, "github.com/onsi/gomega/"); f, _ = frames.Next() {
		if strings.HasSuffix(f.Function, "(*AsyncAssertion).match") {
			poll = f.PC
		}
	}
	return poll, fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
}
