package golden

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamtest/streamtest/internal/report"
	"github.com/streamtest/streamtest/internal/show"
)

const (
	maxListed = 8   // entries of each kind in a report
	maxWidth  = 160 // characters of a line
	maxPaired = 200 // unexpected lines in which to look for a near miss
)

// wording names the lines that only the file has, that only the output has, and
// that both have.
type wording struct{ missing, unexpected, matched string }

// A counted line is missing or unexpected n times.
type counted struct {
	line string
	n    int
}

func (m *Mismatch) describe(w wording) string {
	want, got := m.want, m.got.lines
	if m.got.ordered {
		want, got = slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))
	}
	missing, nMissing := surplus(want, got)
	unexpected, nUnexpected := surplus(got, want)
	var b strings.Builder
	if nMissing+nUnexpected == 0 {
		fmt.Fprintf(&b, "the same %s in another order", show.Count(len(m.want), m.got.noun))
	} else {
		fmt.Fprintf(&b, "%d %s, %d %s, %d %s", nMissing, w.missing, nUnexpected, w.unexpected, len(m.want)-nMissing, w.matched)
	}
	if m.got.ordered {
		fmt.Fprintf(&b, " (- %s, + %s)", w.missing, w.unexpected)
		writeDiff(&b, m.want, m.got.lines)
	} else {
		b.WriteString(lists(missing, unexpected, w).String())
	}
	return b.String()
}

// lists has the first lines of each kind, and a near miss as one entry.
func lists(missing, unexpected []counted, w wording) (r report.Report) {
	candidates := make([][]string, min(len(unexpected), maxPaired))
	for i := range candidates {
		candidates[i] = parts(unexpected[i].line)
	}
	listed := missing[:min(len(missing), maxListed)]
	var lacking []counted
	for _, c := range listed {
		want := parts(c.line)
		if i := nearest(want, candidates); i >= 0 && unexpected[i].n == c.n {
			r.NearMisses = append(r.NearMisses, report.NearMiss{
				Entry: report.Entry{Text: clip(c.line), Count: c.n}, Differences: differences(want, candidates[i])})
			unexpected, candidates = slices.Delete(unexpected, i, i+1), slices.Delete(candidates, i, i+1)
		} else {
			lacking = append(lacking, c)
		}
	}
	extra := unexpected[:min(len(unexpected), maxListed)]
	all := slices.Concat(lacking, extra)
	r.Lists = []report.List{
		{Label: w.missing, Entries: entries(lacking, all), Omitted: total(missing[len(listed):])},
		{Label: w.unexpected, Entries: entries(extra, all), Omitted: total(unexpected[len(extra):])},
	}
	return r
}

// entries clips lines so that none looks like another of all those shown.
func entries(lines, all []counted) (list []report.Entry) {
	for _, c := range lines {
		unlike := ""
		for _, other := range all {
			if other.line != c.line && clip(other.line) == clip(c.line) && shared(c.line, other.line) > shared(c.line, unlike) {
				unlike = other.line
			}
		}
		list = append(list, report.Entry{Text: clipAt(c.line, unlike), Count: c.n})
	}
	return list
}

// shared counts the bytes with which both a and b begin.
func shared(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func total(lines []counted) (n int) {
	for _, c := range lines {
		n += c.n
	}
	return n
}

// clip shortens a long line.
func clip(line string) string { return clipAt(line, "") }

// clipAt shortens a long line, keeping the place where it first differs from unlike.
func clipAt(line, unlike string) string {
	if utf8.RuneCountInString(line) <= maxWidth {
		return line
	}
	same := shared(line, unlike)
	if from := same - maxWidth/4; from > maxWidth/2 {
		for from < same && !utf8.RuneStart(line[from]) {
			from++
		}
		line = "…" + line[from:]
	}
	if short := fmt.Sprintf("%.*s", maxWidth, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}
