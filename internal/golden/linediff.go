package golden

import (
	"fmt"
	"strings"
)

const (
	context   = 2     // equal lines shown around a change
	maxHunks  = 3     // changes shown
	maxRun    = 4     // lines shown of each side of a change
	lookAhead = 1_000 // lines searched for the end of a change
)

// writeDiff shows the first places where got departs from want, numbering want's
// lines as the file does. It never looks further than it shows, which keeps its
// work linear where a shortest edit script would take quadratic time.
func writeDiff(b *strings.Builder, want, got []string) {
	w, g, shown := 0, 0, 0 // shown is the end of the lines of want that have been dealt with
	row := func(sign string, i int, text string) {
		const firstLine = 2 // after the header
		fmt.Fprintf(b, "\n  %s %4d  %s", sign, i+firstLine, text)
	}
	same := func(from, to int) {
		for i := from; i < to; i++ {
			row(" ", i, clip(want[i]))
		}
		shown = to
	}
	for hunk := 0; ; hunk++ {
		for w < len(want) && g < len(got) && want[w] == got[g] {
			w, g = w+1, g+1
		}
		if hunk > 0 {
			same(shown, min(shown+context, w))
		}
		if w == len(want) && g == len(got) {
			return
		}
		if hunk == maxHunks {
			b.WriteString("\n  … and more differences further on")
			return
		}
		if hunk > 0 && w-context > shown {
			b.WriteString("\n  …")
		}
		same(max(shown, w-context), w)

		nWant, nGot := rejoin(want[w:], got[g:])
		removed, added := want[w:w+nWant], got[g:g+nGot]
		writeRun(b, "-", removed, added, func(i int, text string) { row("-", w+i, text) })
		writeRun(b, "+", added, removed, func(_ int, text string) { b.WriteString("\n  +       " + text) })
		w, g = w+nWant, g+nGot
		shown = w
	}
}

// writeRun shows the start of one side of a change.
func writeRun(b *strings.Builder, sign string, lines, otherSide []string, row func(i int, text string)) {
	for i, line := range lines[:min(len(lines), maxRun)] {
		unlike := ""
		if i < len(otherSide) {
			unlike = otherSide[i]
		}
		row(i, clipAt(line, unlike))
	}
	if len(lines) > maxRun {
		fmt.Fprintf(b, "\n  %s       … and %d more", sign, len(lines)-maxRun)
	}
}

// rejoin returns the fewest lines to skip of want and of got for them to agree
// again, or all of them.
func rejoin(want, got []string) (nWant, nGot int) {
	first := map[string]int{}
	for i := min(len(got), lookAhead) - 1; i >= 0; i-- {
		first[got[i]] = i
	}
	nWant, nGot = len(want), len(got)
	for i := 0; i < min(len(want), lookAhead, nWant+nGot); i++ {
		if j, ok := first[want[i]]; ok && i+j < nWant+nGot {
			nWant, nGot = i, j
		}
	}
	return nWant, nGot
}
