package report

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/show"
)

// Difference is two texts, of any length, for what was expected and what was found.
type Difference struct {
	Where     string
	Want, Got string
}

// Nothing stands for the side of a difference that is absent.
const Nothing = "nothing"

// Of puts a difference between an expected and an actual value into words.
func Of(d equal.Difference, printer *show.Printer) Difference {
	var where strings.Builder
	for _, step := range d.Path {
		if step.Field != "" {
			where.WriteString("." + step.Field)
		} else {
			where.WriteString("[" + show.Brief(step.Key) + "]")
		}
	}
	if where.Len() == 0 {
		where.WriteString("value")
	}
	text := func(v reflect.Value) string {
		if !v.IsValid() {
			return Nothing
		}
		if fromProtocmp(v) {
			return fmt.Sprint(v.Interface())
		}
		out, _ := printer.Append(nil, v, nil)
		return string(out)
	}
	return Difference{strings.TrimPrefix(where.String(), "."), text(d.X), text(d.Y)}
}

// fromProtocmp reports whether v is protocmp's form of a message, or a list of
// them. Its structure leads to the whole schema, but it prints itself briefly.
func fromProtocmp(v reflect.Value) bool {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	t := v.Type()
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Map && t.Name() == "" {
		t = t.Elem()
	}
	return t.PkgPath() == "google.golang.org/protobuf/testing/protocmp"
}

// String returns one line. Long texts are cut around the place where they
// part, and texts that do not part are printed once, with a reason.
func (d Difference) String() string {
	want, got := []rune(d.Want), []rune(d.Got)
	where := excerpt([]rune(d.Where), 0)
	if d.Want == d.Got {
		reason := "but not equal: they differ in something that does not print, or by an Equal method or option"
		if strings.Contains(d.Want, "NaN") {
			reason = "and NaN does not equal NaN without cmpopts.EquateNaNs()"
		}
		return where + ": both are " + excerpt(want, 0) + ", " + reason
	}
	from := 0
	for from < min(len(want), len(got)) && want[from] == got[from] {
		from++
	}
	if from -= excerptWidth / 3; from < excerptWidth/3 || max(len(want), len(got)) <= excerptWidth {
		from = 0
	}
	return where + ": want " + excerpt(want, from) + ", got " + excerpt(got, from)
}

const excerptWidth = 72

func excerpt(text []rune, from int) string {
	to := min(from+excerptWidth, len(text))
	s := string(text[from:to])
	if from > 0 {
		s = "..." + s
	}
	if to < len(text) {
		s += "..."
	}
	return s
}
