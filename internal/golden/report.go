package golden

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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
		writeLists(&b, missing, unexpected, w)
	}
	return b.String()
}

// writeLists lists the first lines of each kind, a near miss as one entry.
func writeLists(b *strings.Builder, missing, unexpected []counted, w wording) {
	width := len(w.missing)
	if len(unexpected) > 0 {
		width = max(width, len(w.unexpected))
	}
	entry := func(label string, c counted, unlike string) {
		fmt.Fprintf(b, "\n  %-*s  %s", width, label, clipAt(c.line, unlike))
		if c.n > 1 {
			fmt.Fprintf(b, " (%d times)", c.n)
		}
	}
	more := func(label string, rest []counted) {
		n := 0
		for _, c := range rest {
			n += c.n
		}
		if n > 0 {
			fmt.Fprintf(b, "\n  … and %d more %s", n, label)
		}
	}

	candidates := make([][]string, min(len(unexpected), maxPaired))
	for i := range candidates {
		candidates[i] = parts(unexpected[i].line)
	}
	listed := min(len(missing), maxListed)
	for _, c := range missing[:listed] {
		entry(w.missing, c, "")
		want := parts(c.line)
		if i := nearest(want, candidates); i >= 0 && unexpected[i].n == c.n {
			fmt.Fprintf(b, "\n  %-*s  the same with %s", width, w.unexpected, differences(want, candidates[i]))
			unexpected, candidates = slices.Delete(unexpected, i, i+1), slices.Delete(candidates, i, i+1)
		}
	}
	more(w.missing, missing[listed:])
	shown := min(len(unexpected), maxListed)
	for _, c := range unexpected[:shown] {
		// Clipping must not make it look like a missing line.
		unlike := ""
		for _, m := range missing[:listed] {
			if clip(m.line) == clip(c.line) {
				unlike = m.line
			}
		}
		entry(w.unexpected, c, unlike)
	}
	more(w.unexpected, unexpected[shown:])
}

// clip shortens a long line.
func clip(line string) string { return clipAt(line, "") }

// clipAt shortens a long line, keeping the place where it first differs from unlike.
func clipAt(line, unlike string) string {
	if utf8.RuneCountInString(line) <= maxWidth {
		return line
	}
	same := 0
	for same < min(len(line), len(unlike)) && line[same] == unlike[same] {
		same++
	}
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
