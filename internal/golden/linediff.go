package golden

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	context  = 2 // equal lines shown around a change
	maxHunks = 3 // changes shown
	maxRun   = 4 // lines shown of each side of a change
)

// writeDiff shows the first places where got departs from want, numbering want's lines as
// the file does. Package lcs bounds its search, so the work is linear even if all differ.
func writeDiff(b *strings.Builder, want, got []string) {
	const firstLine = 2 // after the header
	same := func(from, to int) {
		for i := from; i < to; i++ {
			fmt.Fprintf(b, "\n    %4d  %s", i+firstLine, clip(want[i]))
		}
	}
	changes, shown := lcs.DiffLines(want, got), 0
	for i, c := range changes[:min(len(changes), maxHunks)] {
		if i > 0 && c.Start-context > shown {
			b.WriteString("\n  …")
		}
		same(max(shown, c.Start-context), c.Start)
		removed, added := want[c.Start:c.End], got[c.ReplStart:c.ReplEnd]
		writeRun(b, "-", removed, added, func(i int) any { return c.Start + i + firstLine })
		writeRun(b, "+", added, removed, func(int) any { return "" })
		if shown = min(c.End+context, len(want)); i+1 < len(changes) {
			shown = min(shown, changes[i+1].Start)
		}
		same(c.End, shown)
	}
	if len(changes) > maxHunks {
		b.WriteString("\n  … and more differences further on")
	}
}

// writeRun shows the start of one side of a change.
func writeRun(b *strings.Builder, sign string, lines, otherSide []string, number func(i int) any) {
	for i, line := range lines[:min(len(lines), maxRun)] {
		unlike := ""
		if i < len(otherSide) {
			unlike = otherSide[i]
		}
		fmt.Fprintf(b, "\n  %s %4v  %s", sign, number(i), clipAt(line, unlike))
	}
	if len(lines) > maxRun {
		fmt.Fprintf(b, "\n  %s       … and %d more", sign, len(lines)-maxRun)
	}
}
