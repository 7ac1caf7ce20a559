package matchers

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/google/go-cmp/cmp"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/matchers/internal/compare"
)

// OutputMatcher is a Gomega matcher for a stream's output. It may be used for
// any number of assertions, from any goroutine.
type OutputMatcher struct {
	spec

	mu    sync.Mutex // also keeps element matchers, which have state, to one goroutine
	seen  []outcome  // the latest last
	polls polls
}

// A spec is what a matcher asks. It never changes.
type spec struct {
	name            string
	judge           func(m *OutputMatcher, output any) (compare.Verdict, error)
	want            any
	key             *compare.KeyFunc
	check           compare.Check
	options         *equal.Options
	only            []selection
	comparesNothing bool // so options could have no effect
	explainsItself  bool // its report has the cause already
}

// An outcome is kept so that a message describes what Match saw: by then a
// sink may hold more, and a sequence may be used up.
type outcome struct {
	of      identity
	verdict compare.Verdict
}

// remembered is how many outputs' outcomes are kept, for parallel tests that share a matcher.
const remembered = 8

// An identity tells one output from another.
type identity struct {
	value reflect.Value // of a sink or a sequence: unlike its Pointer, it tells two closures of one function apart
	typ   reflect.Type
	at    any // where a slice starts
	len   int
}

func (id identity) has(o outcome) bool { return o.of == id }

func identify(output any) identity {
	v := reflect.ValueOf(output)
	if v.Kind() == reflect.Slice {
		return identity{typ: v.Type(), at: v.UnsafePointer(), len: v.Len()}
	}
	return identity{value: v}
}

// With returns a matcher that also compares values and keys under opts. They take
// precedence over the default rules, and apply neither to a record's time nor
// inside a Gomega matcher. Where they can have no effect, as on [EmitCount], a
// match is an error. The receiver does not change.
func (m *OutputMatcher) With(opts ...cmp.Option) *OutputMatcher {
	with := &OutputMatcher{spec: m.spec}
	with.options = m.options.With(opts)
	return with
}

// Match reports whether output is as expected. It returns an error, which fails
// To and NotTo alike, if the types do not fit or a comparison cannot be made.
func (m *OutputMatcher) Match(output any) (bool, error) {
	if source := link.Of(output); source != nil {
		source.Test().Helper()
		source.Sync()
	}
	stalled, heldBefore := m.stalled(output)
	verdict, err := m.decide(output)
	m.remember(identify(output), verdict, err)
	switch {
	case err != nil:
		return false, fmt.Errorf("%s: %w", m.name, err)
	case stalled != "" && verdict.Holds == heldBefore:
		return false, &standstill{m, output, verdict.Holds, stalled}
	}
	return verdict.Holds, nil
}

func (m *OutputMatcher) remember(id identity, verdict compare.Verdict, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen = slices.DeleteFunc(m.seen, id.has)
	if err == nil {
		m.seen = append(m.seen[max(0, len(m.seen)-remembered+1):], outcome{id, verdict})
	}
	m.polls.held = verdict.Holds
}

func (m *OutputMatcher) decide(output any) (compare.Verdict, error) {
	if m.comparesNothing && m.options != nil {
		return compare.Verdict{}, errors.New("the options given to With have no effect, since this matcher compares no values")
	}
	return m.judge(m, output)
}

// FailureMessage reports how output differed when Match last saw it and, for a
// harness's sink or operator, what is holding records back.
func (m *OutputMatcher) FailureMessage(output any) string { return m.message(output, false) }

// NegatedFailureMessage shows the output that matched, and why there is no more.
func (m *OutputMatcher) NegatedFailureMessage(output any) string { return m.message(output, true) }

// String returns the matcher's name, for reports in which it is an element.
func (m *OutputMatcher) String() string { return m.name + "(...)" }

func (m *OutputMatcher) message(output any, held bool) string {
	text := m.explain(output, held)
	if m.explainsItself {
		return text
	}
	if why := Why(output); why != "" {
		text += "\nwhy: " + why
	}
	return show.WithOrigin(text)
}

func (m *OutputMatcher) explain(output any, held bool) string {
	verdict, err := m.recall(output)
	if err != nil {
		return fmt.Sprintf("%s: %v", m.name, err)
	}
	if verdict.Holds != held {
		return m.name + ": the output has changed since it was compared"
	}
	name := m.name
	if held {
		name = "not " + name
	}
	var text string
	if err := m.guarded(func() error { text = verdict.Explain().Render(name); return nil }); err != nil {
		return fmt.Sprintf("%s: the assertion failed, and its report %v", name, err)
	}
	return text
}

// recall returns the last verdict on output, or else a new one.
func (m *OutputMatcher) recall(output any) (compare.Verdict, error) {
	m.mu.Lock()
	seen := slices.Clone(m.seen)
	m.mu.Unlock()
	if i := slices.IndexFunc(seen, identify(output).has); i >= 0 {
		return seen[i].verdict, nil
	}
	return m.decide(output)
}

// compare runs the check on an output that has been read.
func (m *OutputMatcher) compare(got actual.Output) (verdict compare.Verdict, err error) {
	err = m.guarded(func() error {
		c, err := compare.New(reflect.ValueOf(m.want), got, m.key, m.options)
		if err == nil {
			verdict, err = m.check(c)
		}
		return err
	})
	return verdict, err
}

// guarded runs f under the lock, and returns its panic as an error. One that is
// an error already is wrapped, so that Gomega finds its StopTrying.
func (m *OutputMatcher) guarded(f func() error) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("cannot compare the records: %w", r)
		default:
			err = fmt.Errorf("cannot compare the records: %v", r)
		}
	}()
	return f()
}
