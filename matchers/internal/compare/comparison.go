package compare

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/internal/show"
)

// Comparison is one output with the elements expected of it. It is for one goroutine.
// Its methods panic where go-cmp, or a function of the user's, does.
type Comparison struct {
	want, got   actual.Output
	wants, gots int
	elements    []element // nil if the wants are plain values
	pins        Pins      // those of all the elements
	keys        *keys     // nil without a key function
	equal       *equal.Comparer
	hasOptions  bool
	hasMatchers bool
	err         error // the first that an element matcher returned
}

// Verdict is a check's answer.
type Verdict struct {
	Holds bool
	// Explain says why the check holds or does not.
	Explain func() report.Report
}

// Check is one of Comparison's checks.
type Check func(*Comparison) (Verdict, error)

// New binds want, a slice of values, records or matchers, to got. An invalid
// want stands for none. The key may be nil.
func New(want reflect.Value, got actual.Output, key KeyFunc, options []cmp.Option) (c *Comparison, err error) {
	c = &Comparison{got: got, gots: got.Len(), equal: equal.New(got.Type(), options), hasOptions: len(options) > 0}
	if want.IsValid() {
		c.want, c.wants = actual.Values(want), want.Len()
		if err := c.bind(); err != nil {
			return nil, err
		}
	}
	if key != nil {
		c.keys, err = key(c)
	} else if c.pins&Key != 0 {
		err = errors.New("EmittedForKey needs a matcher with a key function, such as EmitInAnyOrderByKey")
	}
	return c, err
}

// wantValue returns nil for an element that is a matcher.
func (c *Comparison) wantValue(w int) unsafe.Pointer {
	if c.elements == nil {
		return c.want.Pointer(w)
	}
	return c.elements[w].value
}

// Match reports whether record g is what element w asks for. An element
// matcher's error is a refusal, and is remembered.
func (c *Comparison) Match(w, g int) bool {
	if c.keys != nil && c.keys.want[w] != c.keys.got[g] {
		return false
	}
	if c.elements == nil {
		return c.equal.Equal(c.want.Pointer(w), c.got.Pointer(g))
	}
	e := &c.elements[w]
	if e.pins&^Key != 0 {
		if stamp := c.got.Stamp(g); !e.pins.agree(&e.stamp, &stamp) {
			return false
		}
	}
	return c.matchValue(w, g)
}

func (c *Comparison) matchValue(w, g int) bool {
	if value := c.wantValue(w); value != nil {
		return c.equal.Equal(value, c.got.Pointer(g))
	}
	matched, err := c.elements[w].matcher.Match(c.got.Value(g))
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s cannot be matched against %s: %w", c.wantText(w), c.gotText(g), err)
	}
	return matched && err == nil
}

// Twins reports that elements a and b match the same records.
func (c *Comparison) Twins(a, b int) bool {
	if c.keys != nil && c.keys.want[a] != c.keys.want[b] {
		return false
	}
	if c.elements != nil {
		ea, eb := &c.elements[a], &c.elements[b]
		if ea.value == nil || eb.value == nil || ea.pins != eb.pins || !ea.pins.agree(&ea.stamp, &eb.stamp) {
			return false
		}
	}
	return c.equal.Identical(c.wantValue(a), c.wantValue(b))
}

func (c *Comparison) wantText(w int) string { return c.describeWant(w, c.brief) }

func (c *Comparison) gotText(g int) string { return c.describeGot(g, c.brief) }

// brief shows more of a value beside matchers, for which no report can point to a field.
func (c *Comparison) brief(v any) string {
	if c.hasMatchers {
		return show.Fuller(v)
	}
	return show.Brief(v)
}

func (c *Comparison) describeWant(w int, text func(any) string) string {
	if c.elements == nil {
		return text(c.want.Value(w))
	}
	e := &c.elements[w]
	suffix := e.pins.suffix(e.stamp)
	if e.pins&Key != 0 {
		suffix += " for key " + show.Brief(e.key)
	}
	if e.matcher != nil {
		return matcherText(e.matcher) + suffix
	}
	return text(reflect.NewAt(c.got.Type(), e.value).Elem().Interface()) + suffix
}

// describeGot shows the facts that any element asks about.
func (c *Comparison) describeGot(g int, text func(any) string) string {
	return text(c.got.Value(g)) + c.pins.suffix(c.got.Stamp(g))
}

func matcherText(matcher any) string {
	if s, ok := matcher.(fmt.Stringer); ok {
		return s.String()
	}
	return show.Fuller(matcher)
}
