// Package sessions sums up visits to a web site. It is a worked example of a
// plain function, tested from a CSV file against a golden file.
package sessions

import (
	"cmp"
	"slices"
	"time"
)

// Gap is the longest pause within one visit.
const Gap = 30 * time.Minute

// Click is one page view.
type Click struct {
	User string
	Page string
	At   time.Time
}

// Visit is one user's pages in the order seen, and the time from first to last.
type Visit struct {
	User   string
	Pages  []string
	Length time.Duration
}

// Summarize makes a Visit of one or more clicks, which it sorts in place.
func Summarize(clicks []Click) Visit {
	slices.SortFunc(clicks, func(a, b Click) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Page, b.Page)) })
	first, last := clicks[0], clicks[len(clicks)-1]
	visit := Visit{User: first.User, Length: last.At.Sub(first.At)}
	for _, click := range clicks {
		visit.Pages = append(visit.Pages, click.Page)
	}
	return visit
}
