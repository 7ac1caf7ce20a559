package compare

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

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
	options     *equal.Options // nil without any
	contents    []string       // if not nil, they stand for the values that c.value numbers
	hasMatchers bool
	// ofKeys says that the values are keys. A filter that leaves them alone is taken to
	// be meant for the records, so that the ByKey matchers stay quick under it.
	ofKeys bool
	err    error // the first that an element matcher returned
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
func New(want reflect.Value, got actual.Output, key *KeyFunc, options *equal.Options) (c *Comparison, err error) {
	c = &Comparison{got: got, gots: got.Len(), equal: equal.New(got.Type(), options), options: options}
	if want.IsValid() {
		c.want, c.wants = actual.Values(want), want.Len()
		if err := c.bind(); err != nil {
			return nil, err
		}
	}
	// A list of type []any may hold no value by chance, as one row of a table does.
	if options != nil && key == nil && c.hasMatchers && c.want.Type().NumMethod() > 0 &&
		!slices.ContainsFunc(c.elements, func(e element) bool { return e.value.Valid() }) {
		return nil, errors.New("the options given to With have no effect, since every element is a Gomega matcher; give them to BeComparableTo")
	}
	if key != nil {
		c.keys, err = c.numberKeys(key)
	} else if c.pins&Key != 0 {
		err = errors.New("EmittedForKey needs a matcher with a key function, such as EmitInAnyOrderByKey")
	}
	return c, err
}

// wantValue returns the zero Ref for an element that is a matcher.
func (c *Comparison) wantValue(w int) equal.Ref {
	if c.elements == nil {
		return c.want.Ref(w)
	}
	return c.elements[w].value
}

// Match reports whether record g is what element w asks for. An element
// matcher's error is a refusal, and is remembered.
func (c *Comparison) Match(w, g int) bool {
	if c.keys != nil && c.keys.want[w] != c.keys.got[g] {
		return false
	}
	if c.contents != nil {
		return c.contents[w] == c.contents[c.wants+g]
	}
	if c.elements == nil {
		return c.equal.Equal(c.want.Ref(w), c.got.Ref(g))
	}
	e := &c.elements[w]
	return (e.pins&^Key == 0 || e.pins.agree(e.stamp, c.got.Stamp(g))) && c.matchValue(w, g)
}

// A pollingSignal is Gomega's StopTrying or TryAgainAfter. It ends the check at
// once, whatever the other pairs would prove.
type pollingSignal interface {
	error
	Now()
}

func (c *Comparison) matchValue(w, g int) bool {
	if value := c.wantValue(w); value.Valid() {
		return c.equal.Equal(value, c.got.Ref(g))
	}
	matched, err := c.elements[w].matcher.Match(c.got.Value(g))
	if err != nil && errors.As(err, new(pollingSignal)) {
		panic(err)
	}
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
		if !ea.value.Valid() || !eb.value.Valid() || ea.pins != eb.pins || ea.stamp != eb.stamp {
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
	return text(c.equal.Value(e.value).Interface()) + suffix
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
