package standin_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/streamtest/streamtest/internal/standin"
)

func TestCleanupsRunOnceAndLatestFirstWhateverFails(t *testing.T) {
	inner := &standin.T{Scope: standin.Scope{TB: t}}
	inner.Cleanup(func() { inner.Logf("last in %s", inner.Name()) })
	inner.Cleanup(func() {
		inner.Cleanup(func() { inner.Logf("added") })
		inner.Fatalf("first")
		inner.Logf("after Fatalf")
	})
	for range 2 {
		inner.End(standin.Apart)
	}
	var output string
	for _, m := range inner.Messages() {
		output += m.Text + ";"
	}
	if want := "first;added;last in " + t.Name() + ";"; output != want || !inner.Failed() {
		t.Errorf("failed is %v, and the output %q", inner.Failed(), output)
	}
}

func helper(t standin.TB) { t.Helper(); inner(t) }

func inner(t standin.TB) { t.Fatalf("wrong") }

func TestAFailureIsBlamedOnTheFirstAcceptedCallerThatIsNoHelper(t *testing.T) {
	inner := &standin.T{
		Stop:   func() { panic("stop") },
		Blames: func(f runtime.Frame) bool { return !strings.HasSuffix(f.Function, ".inner") },
	}
	if inner.Logf("fine"); inner.Failed() {
		t.Error("a log is a failure")
	}
	defer func() {
		if kept := inner.Messages(); recover() != "stop" || !strings.HasSuffix(kept[1].Caller.Function, t.Name()) {
			t.Errorf("kept %v", kept)
		}
	}()
	helper(inner)
}
