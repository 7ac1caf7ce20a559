package golden

import (
	"strings"

	"github.com/streamtest/streamtest/internal/report"
)

// maxDifferences is the most parts in which a near miss may differ.
const maxDifferences = 3

// parts splits a record's line into its innermost fields and elements, such as
// `Amount: 100`, and then its time, such as `time: 5s`.
func parts(line string) []string {
	var list []string
	time := "no time"
	if hasTime(line) {
		at := strings.LastIndex(line, timeMark)
		line, time = line[:at], "time: "+line[at+len(timeMark):]
	}
	start, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			list, start = append(list, line[start:i+1]), i+1
		case c == ',' || c == '}' || c == ']':
			if part := strings.TrimLeft(line[start:i], " "); part != "" {
				list = append(list, part)
			}
			if start = i + 1; c != ',' {
				list = append(list, line[i:i+1])
			}
		}
	}
	if start < len(line) {
		list = append(list, line[start:])
	}
	return append(list, time)
}

// nearest returns the candidate of the same shape as want that differs least from
// it, or -1 if each differs in more than half of its values.
func nearest(want []string, candidates [][]string) int {
	values := 0
	for _, part := range want {
		if !isBracket(part) && part != "no time" {
			values++
		}
	}
	best, least := -1, min(values/2, maxDifferences)+1
	for i, got := range candidates {
		if len(got) != len(want) {
			continue
		}
		n := 0
		for j := 0; j < len(want) && n < least; j++ {
			if want[j] == got[j] {
				continue
			}
			if n++; isBracket(want[j]) || isBracket(got[j]) {
				n = least
			}
		}
		if n > 0 && n < least {
			best, least = i, n
		}
	}
	return best
}

func isBracket(part string) bool { return strings.ContainsAny(part[len(part)-1:], "{}[]") }

// differences lists the parts in which a near miss differs.
func differences(want, got []string) (list []report.Difference) {
	for i := range want {
		if want[i] == got[i] {
			continue
		}
		d := report.Difference{Where: "value", Want: want[i], Got: got[i]}
		if name, _, named := strings.Cut(want[i], ": "); named && strings.Count(name, `"`)%2 == 0 && strings.HasPrefix(got[i], name+": ") {
			d = report.Difference{Where: name, Want: want[i][len(name)+2:], Got: got[i][len(name)+2:]}
		}
		list = append(list, d)
	}
	return list
}
