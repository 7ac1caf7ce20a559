// Package report renders what a comparison found, for matchers and golden files
// alike. It compares nothing itself.
package report

import (
	"fmt"
	"sort"
	"strings"

	"github.com/streamtest/streamtest/internal/show"
)

// Report is a headline, then near misses, lists and notes.
type Report struct {
	Headline   string
	NearMisses []NearMiss
	Lists      []List
	Notes      []string
}

// Entry is a record's text and how often the record occurs.
type Entry struct {
	Text  string
	Count int
}

// NearMiss is an expected record with how a similar actual one differs from it.
type NearMiss struct {
	Entry
	Likeness
}

// List is some of the records under one label.
type List struct {
	Label   string
	Entries []Entry
	Total   int // counts the records, with those left out
}

const (
	// Listed is the most distinct records that are shown under one label.
	Listed = 8
	// maxDifferences is the most that are shown of a near miss. The rest are only counted.
	maxDifferences = 10
	// differencesAmidst is the most for a near miss that is one of several.
	differencesAmidst = 3
)

// Render returns the report under a matcher's name.
func (r Report) Render(name string) string { return name + ": " + r.String() }

// String returns the report's lines, without a final newline. It sorts each list in place.
func (r Report) String() string {
	var b strings.Builder
	b.WriteString(r.Headline)
	width := r.labelWidth()
	line := func(label, text string) { fmt.Fprintf(&b, "\n  %-*s  %s", width, label, text) }

	limit := differencesAmidst
	if len(r.NearMisses) == 1 {
		limit = maxDifferences
	}
	sort.SliceStable(r.NearMisses, func(i, j int) bool { return r.NearMisses[i].Text < r.NearMisses[j].Text })
	for _, miss := range r.NearMisses {
		line(differs, miss.String())
		for _, d := range miss.first[:min(limit, len(miss.first))] {
			line("", "  "+d().String())
		}
		if more := miss.differing - limit; more > 0 {
			line("", "  ... and "+show.Count(more, "more difference"))
		}
	}
	for _, list := range r.Lists {
		omitted := list.Total
		sort.SliceStable(list.Entries, func(i, j int) bool { return list.Entries[i].Text < list.Entries[j].Text })
		for _, e := range list.Entries {
			line(list.Label, e.String())
			omitted -= e.Count
		}
		if omitted > 0 {
			line(list.Label, fmt.Sprintf("... and %d more", omitted))
		}
	}
	for _, note := range r.Notes {
		b.WriteString("\n  " + note)
	}
	return b.String()
}

const differs = "differs"

func (r Report) labelWidth() (width int) {
	if len(r.NearMisses) > 0 {
		width = len(differs)
	}
	for _, list := range r.Lists {
		if list.Total > 0 {
			width = max(width, len(list.Label))
		}
	}
	return width
}

// String returns the text, with the count if that is not 1.
func (e Entry) String() string {
	if e.Count == 1 {
		return e.Text
	}
	return fmt.Sprintf("%s (%d times)", e.Text, e.Count)
}
