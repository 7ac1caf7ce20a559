package process

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A function names a side output, a state or a timer only when it uses it, so a name that
// stays unused may be right. It counts as misspelt only if a function used another that
// is nearly the same, and the test never asked for that one.

// A term is a name, with what it stands for, such as "side output of int".
type term struct{ kind, name string }

// spelling has the terms that one operator's functions have used, and those that the test asked for.
type spelling struct {
	used, asked []term
	renaming    bool // the operator has taken over from another job's, whose names the test may ask for too
}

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
	if o.renaming || max(len(o.used), len(o.asked)) == maxTerms {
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

// resembles reports whether two names differ only in case and separators, or by a slip inside
// a word. A difference at a word's edge is no sign, as with "ack" and "nack".
func resembles(a, b string) bool { return squeezed(a) == squeezed(b) || slipped(a, b) || slipped(b, a) }

// squeezed is a name in lower case, without the separators that stand between its words.
func squeezed(name string) string {
	var kept []rune
	all := []rune(strings.ToLower(name))
	for i, r := range all {
		if i == 0 || i == len(all)-1 || !strings.ContainsRune(" _-.", r) {
			kept = append(kept, r)
		} else if unicode.IsDigit(all[i-1]) && unicode.IsDigit(all[i+1]) {
			kept = append(kept, ' ') // 1.5 is not 15
		}
	}
	return string(kept)
}

// slipped reports whether typed is meant with one letter left out, or two swapped, between other letters.
func slipped(meant, typed string) bool {
	x := []rune(meant)
	letters := func(from, to int) bool {
		return to <= len(x) && !slices.ContainsFunc(x[from:to], func(r rune) bool { return !unicode.IsLower(r) })
	}
	for i := 1; i < len(x)-1; i++ {
		if letters(i-1, i+2) && typed == string(x[:i])+string(x[i+1:]) ||
			letters(i-1, i+3) && typed == string(x[:i])+string(x[i+1])+string(x[i])+string(x[i+2:]) {
			return true
		}
	}
	return false
}
