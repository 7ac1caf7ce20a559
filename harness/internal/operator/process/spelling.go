package process

import (
	"fmt"
	"slices"
	"strings"
)

// A function names a side output, a state or a timer only when it uses it, so a name that
// stays unused may be right. It counts as misspelt only if a function used another that
// is nearly the same, and the test never asked for that one.

// A term is a name, with what it stands for, such as "side output of int".
type term struct{ kind, name string }

// spelling has the terms that one operator's functions have used, and those that the test asked for.
type spelling struct{ used, asked []term }

// maxTerms is how many are kept. An operator with more makes its names from data, and is not checked.
const maxTerms = 100

func note(terms *[]term, t term) {
	if len(*terms) < maxTerms && !slices.Contains(*terms, t) {
		*terms = append(*terms, t)
	}
}

func (o *Outputs) use(kind, name string) { note(&o.used, term{kind, name}) }

func (o *Outputs) ask(kind, name string) {
	if o.asked == nil {
		o.Node.Runtime.CheckAtEnd(o.checkSpelling)
	}
	note(&o.asked, term{kind, name})
}

func (o *Outputs) checkSpelling() error {
	for _, s := range o.sides {
		if s.Gave > 0 {
			o.use(sideOf(s.Stream().Type()), s.name)
		}
	}
	if max(len(o.used), len(o.asked)) == maxTerms {
		return nil
	}
	for _, asked := range o.asked {
		var names []string
		var meant string
		for _, used := range o.used {
			if used.kind == asked.kind {
				if names = append(names, used.name); !slices.Contains(o.asked, used) && resembles(asked.name, used.name) {
					meant = max(meant, used.name)
				}
			}
		}
		if slices.Sort(names); meant != "" && !slices.Contains(o.used, asked) {
			return fmt.Errorf("harness: %s: the test asks for the %s named %q, but the functions used only %q; "+
				"correct the name or, if both are meant, ask for %q too", o.Node.Label(), asked.kind, asked.name, names, meant)
		}
	}
	return nil
}

func sideOf(record fmt.Stringer) string { return "side output of " + record.String() }

// resembles reports whether two names differ only in case and separators, and in one letter
// left out or two swapped. A changed letter or digit is no sign, as with "grade a" and
// "grade b", and neither is a slip in a very short name.
func resembles(a, b string) bool {
	if strings.ContainsAny(a+b, "0123456789") {
		return strings.EqualFold(a, b)
	}
	separators := strings.NewReplacer(" ", "", "_", "", "-", "", ".", "")
	x, y := []rune(separators.Replace(strings.ToLower(a))), []rune(separators.Replace(strings.ToLower(b)))
	if len(x) < len(y) {
		x, y = y, x
	}
	i := 0
	for i < len(y) && x[i] == y[i] {
		i++
	}
	switch {
	case i == len(x) || len(x) < 4:
		return i == len(x)
	case len(x) > len(y):
		return slices.Equal(x[i+1:], y[i:])
	}
	return i+1 < len(x) && x[i] == y[i+1] && x[i+1] == y[i] && slices.Equal(x[i+2:], y[i+2:])
}
