package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Explainer is an operator that can hold output back.
type Explainer interface {
	// Explain reads the operator's present state into r, if there is anything to say.
	Explain(r *Report)
}

// Report gathers what one node has to explain.
type Report struct {
	node     *Node
	sections []string
}

// Section starts a finding. Its text follows the node's label.
func (r *Report) Section(format string, args ...any) {
	r.sections = append(r.sections, r.node.Label()+" "+fmt.Sprintf(format, args...))
}

// Line adds a detail to the last finding.
func (r *Report) Line(format string, args ...any) {
	r.sections[len(r.sections)-1] += "\n  " + fmt.Sprintf(format, args...)
}

// rest says how many details were cut.
func (r *Report) rest(total, shown int) {
	if total > shown {
		r.Line("and %d more", total-shown)
	}
}

// Time prints a time in milliseconds as reports do.
func Time(ms int64) string { return show.Time(millis.Time(ms)) }

// maxShown is how many windows, timers or records a finding lists.
const maxShown = 5

// Sample keeps the first few of any number of things, by a rank and then in
// the order added.
type Sample[T any] struct {
	Total int
	Ranks []int64
	Items []T
}

// Add offers an item to the sample.
func (s *Sample[T]) Add(rank int64, item T) {
	s.Total++
	i := len(s.Items)
	for i > 0 && rank < s.Ranks[i-1] {
		i--
	}
	if i < maxShown {
		keep := min(len(s.Items), maxShown-1)
		// New arrays each time, so that a copy of the sample stays as it was.
		s.Ranks = slices.Concat(s.Ranks[:i], []int64{rank}, s.Ranks[i:keep])
		s.Items = slices.Concat(s.Items[:i], []T{item}, s.Items[i:keep])
	}
}

// List adds a line to r for each item kept, and says how many were not.
func (s *Sample[T]) List(r *Report, line func(T) string) {
	for _, item := range s.Items {
		r.Line("%s", line(item))
	}
	r.rest(s.Total, len(s.Items))
}

// upstream returns n and all that feeds it, in pipeline order, with the outputs
// that lead to n.
func (n *Node) upstream() ([]*Node, []*output) {
	nodes, outputs := []*Node{n}, []*output(nil)
	for i := 0; i < len(nodes); i++ {
		for _, e := range slices.Concat(nodes[i].inputs...) {
			if !slices.Contains(outputs, e.from) {
				outputs = append(outputs, e.from)
			}
			if !slices.Contains(nodes, e.from.node) {
				nodes = append(nodes, e.from.node)
			}
		}
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return a.ID - b.ID })
	return nodes, outputs
}

// findings explains the node. outputs are those whose silence is of interest.
func (n *Node) findings(outputs []*output) []string {
	r := Report{node: n}
	if e, ok := n.operator.(Explainer); ok && n.subtasks != nil {
		e.Explain(&r)
	}
	n.explainDrops(&r)
	if len(r.sections) > 0 || n.Took == 0 || n.Runtime.broken {
		return r.sections
	}
	for _, o := range outputs {
		if o.node == n && o.Gave == 0 {
			r.Section("took %s and gave none%s", show.Count(n.Took, "record"), strings.TrimSuffix(" to its "+o.side, " to its "))
		}
	}
	return r.sections
}

// findings explains the whole pipeline, leaving out what skip reports true for.
func (rt *Runtime) findings(skip func(*Node, string) bool) string {
	var outputs []*output
	for _, n := range rt.nodes {
		for _, e := range slices.Concat(n.inputs...) {
			if e.from.side == "" && !slices.Contains(outputs, e.from) {
				outputs = append(outputs, e.from)
			}
		}
	}
	var all []string
	for _, n := range rt.nodes {
		all = append(all, slices.DeleteFunc(n.findings(outputs), func(s string) bool { return skip(n, s) })...)
	}
	return strings.Join(all, "\n")
}

// Explain says what is holding output back, or has dropped it, anywhere.
func (rt *Runtime) Explain() (why string) {
	rt.Inspect(func() { why = rt.findings(func(*Node, string) bool { return false }) })
	return why
}

// unreported is what to log when the test ends: after a failure, all that no
// matcher has shown; otherwise only the records dropped as late.
func (rt *Runtime) unreported(failed bool) string {
	if failed {
		if why := rt.findings(func(n *Node, s string) bool { return n.reported[s] }); why != "" {
			return "why: " + why
		}
		return ""
	}
	var all []string
	for _, n := range rt.nodes {
		if n.dropped.total > 0 {
			r := Report{node: n}
			n.explainDrops(&r)
			all = append(all, "harness: "+r.sections[0])
		}
	}
	return strings.Join(all, "\n")
}
