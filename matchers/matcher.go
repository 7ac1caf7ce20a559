package matchers

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/matchers/internal/compare"
)

// OutputMatcher is a Gomega matcher for a stream's output. It may be used for
// any number of assertions, from any goroutine.
type OutputMatcher struct {
	name    string
	judge   func(m *OutputMatcher, output any) (compare.Verdict, error)
	options []cmp.Option

	mu   sync.Mutex // also keeps element matchers, which have state, to one goroutine
	last outcome
}

// An outcome is kept so that a message describes what Match saw: by then a
// sink may hold more, and a sequence may be used up.
type outcome struct {
	of      identity
	verdict compare.Verdict
}

type identity struct {
	typ reflect.Type
	at  unsafe.Pointer
	len int
}

// identify returns the zero identity for a value that has none.
func identify(output any) identity {
	switch v := reflect.ValueOf(output); v.Kind() {
	case reflect.Slice:
		return identity{v.Type(), v.UnsafePointer(), v.Len()}
	case reflect.Pointer, reflect.Func:
		return identity{v.Type(), v.UnsafePointer(), 0}
	}
	return identity{}
}

// With returns a matcher that also compares values under opts. They take
// precedence over the default rules, and apply neither to a record's time nor
// inside a Gomega matcher. The receiver does not change.
func (m *OutputMatcher) With(opts ...cmp.Option) *OutputMatcher {
	return &OutputMatcher{name: m.name, judge: m.judge, options: slices.Concat(m.options, opts)}
}

// Match reports whether output is as expected. It returns an error, which fails
// To and NotTo alike, if the types do not fit or a comparison cannot be made.
func (m *OutputMatcher) Match(output any) (bool, error) {
	verdict, err := m.judge(m, output)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		m.last = outcome{}
		return false, fmt.Errorf("%s: %w", m.name, err)
	}
	m.last = outcome{of: identify(output), verdict: verdict}
	return verdict.Holds, nil
}

// FailureMessage reports how output differed when Match last saw it and, for a
// harness's sink or operator, what is holding records back.
func (m *OutputMatcher) FailureMessage(output any) string {
	return m.explain(output, false) + why(output)
}

// NegatedFailureMessage shows the output that matched, and why there is no more.
func (m *OutputMatcher) NegatedFailureMessage(output any) string {
	return m.explain(output, true) + why(output)
}

// String returns the matcher's name, for reports in which it is an element.
func (m *OutputMatcher) String() string { return m.name + "(...)" }

func (m *OutputMatcher) explain(output any, held bool) string {
	id := identify(output)
	m.mu.Lock()
	o := m.last
	m.mu.Unlock()
	var err error
	if o.of != id || id.typ == nil {
		o = outcome{}
		o.verdict, err = m.judge(m, output)
	}
	if err != nil {
		return fmt.Sprintf("%s: %v", m.name, err)
	}
	if o.verdict.Holds != held {
		return m.name + ": the output has changed since it was compared"
	}
	name := m.name
	if held {
		name = "not " + name
	}
	var text string
	if err := m.guarded(func() { text = o.verdict.Explain().Render(name) }); err != nil {
		return fmt.Sprintf("%s: the assertion failed, and its report %v", name, err)
	}
	return text
}

// compare runs a check on an output that has been read. Reading comes first and
// unguarded, because it may run a pipeline, which fails a test by panicking.
func (m *OutputMatcher) compare(want reflect.Value, got actual.Output, key compare.KeyFunc, check compare.Check) (verdict compare.Verdict, err error) {
	if panicked := m.guarded(func() {
		var c *compare.Comparison
		if c, err = compare.New(want, got, key, m.options); err == nil {
			verdict, err = check(c)
		}
	}); panicked != nil {
		return verdict, panicked
	}
	return verdict, err
}

// guarded runs f under the lock, and returns its panic as an error.
func (m *OutputMatcher) guarded(f func()) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("cannot compare the records: %v", r)
		}
	}()
	f()
	return nil
}

// sourceOf returns the pipeline behind a sink or an operator, if there is one.
func sourceOf(output any) link.Source {
	if v := reflect.ValueOf(output); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	return link.Of(output)
}

// why returns the lines that end a failure message.
func why(output any) string {
	source := sourceOf(output)
	if source == nil {
		return ""
	}
	text := source.Why()
	source.Reported()
	if text == "" {
		return ""
	}
	return "\nwhy: " + text
}
