package workload

import (
	"slices"

	"github.com/streamtest/streamtest/harness"
)

type scope struct {
	harness.TB
	cleanups []func()
}

func (s *scope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (*scope) Logf(string, ...any) {}

// Test runs body as a whole test within t: its cleanups run when it returns, so
// that they are timed with it and nothing stays in memory.
func Test(t harness.TB, body func(t harness.TB)) {
	s := &scope{TB: t}
	body(s)
	for _, f := range slices.Backward(s.cleanups) {
		f()
	}
}
