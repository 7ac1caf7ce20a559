package report

import "strings"

// Difference is two texts, of any length, for what was expected and what was found.
type Difference struct {
	Where     string
	Want, Got string
}

// Nothing stands for the side of a difference that is absent.
const Nothing = "nothing"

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
