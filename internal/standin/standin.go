// Package standin has what every stand-in for a test needs: it keeps cleanups and
// messages. A stand-in embeds a Scope or a T, and adds what is its own.
package standin

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// TB has the methods of harness.Reporter.
type TB interface {
	Helper()
	Name() string
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A Scope is a test with cleanups of its own. All else goes to the outer test.
type Scope struct {
	TB // the outer test

	mu       sync.Mutex
	cleanups []func()
}

// Cleanup keeps f for End.
func (s *Scope) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

// End passes each cleanup to run, the latest first, including those that are added
// meanwhile. If one does not return, another call of End goes on with the rest.
func (s *Scope) End(run func(cleanup func())) {
	for f := s.next(); f != nil; f = s.next() {
		run(f)
	}
}

func (s *Scope) next() (f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.cleanups) - 1; last >= 0 {
		f, s.cleanups = s.cleanups[last], s.cleanups[:last]
	}
	return f
}

// Call calls f. Pass it to End where a failure may end the caller.
func Call(f func()) { f() }

// Apart runs f to its end on another goroutine, so that runtime.Goexit ends only f.
func Apart(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// A T is a Scope that also keeps its messages. It asks the outer test only for its
// name, so it needs none if it is embedded beside a Name method. Set its fields
// before use; its methods are safe for concurrent use.
type T struct {
	Scope
	// Stop ends the caller of Fatalf. The default is runtime.Goexit.
	Stop func()
	// Blames, if set, says which callers a failure may be placed at.
	Blames func(runtime.Frame) bool
	// Unplaced leaves failures without a Caller, so that Helper costs nothing.
	Unplaced bool

	messages []Message
	failed   bool
	helpers  []string
}

// A Message is what one call of Logf, Errorf or Fatalf said.
type Message struct {
	Text    string
	Failure bool
	Caller  runtime.Frame // of a failure: the first that may be blamed and has not called Helper
}

// Helper marks its caller as a function that no failure is blamed on.
func (t *T) Helper() {
	if t.Unplaced {
		return
	}
	var pc [1]uintptr
	runtime.Callers(2, pc[:])
	caller, _ := runtime.CallersFrames(pc[:]).Next()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.helpers, caller.Function) {
		t.helpers = append(t.helpers, caller.Function)
	}
}

// Failed reports whether Errorf or Fatalf has been called.
func (t *T) Failed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed
}

// Logf keeps a message.
func (t *T) Logf(format string, args ...any) { t.keep(Message{Text: fmt.Sprintf(format, args...)}) }

// Errorf keeps a failure.
func (t *T) Errorf(format string, args ...any) {
	t.keep(Message{Text: fmt.Sprintf(format, args...), Failure: true})
}

// Fatalf keeps a failure, and does not return.
func (t *T) Fatalf(format string, args ...any) {
	t.keep(Message{Text: fmt.Sprintf(format, args...), Failure: true})
	if t.Stop != nil {
		t.Stop()
	}
	runtime.Goexit()
}

func (t *T) keep(m Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.Failure && !t.Unplaced {
		pcs := make([]uintptr, 128)
		frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
		for f, more := frames.Next(); more; f, more = frames.Next() {
			if (t.Blames == nil || t.Blames(f)) && !slices.Contains(t.helpers, f.Function) {
				m.Caller = f
				break
			}
		}
	}
	t.messages, t.failed = append(t.messages, m), t.failed || m.Failure
}

// Messages returns the logs and failures so far, in order.
func (t *T) Messages() []Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.messages)
}
