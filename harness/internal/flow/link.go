package flow

import (
	"strings"
	"time"

	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
)

// Link is a node as matchers see it.
type Link struct{ Node *Node }

// Sync implements link.Source.
func (l Link) Sync() { l.Node.Runtime.Sync() }

// Why implements link.Source.
func (l Link) Why() string { return l.explain(false) }

// Reported implements link.Source.
func (l Link) Reported() { l.explain(true) }

func (l Link) explain(remember bool) string {
	rt := l.Node.Runtime
	rt.Sync()
	if !rt.mu.TryLock() {
		return "a step is still running, and its output shows when it ends"
	}
	defer rt.mu.Unlock()
	nodes, outputs := l.Node.upstream()
	var all []string
	for _, n := range nodes {
		for _, finding := range n.findings(outputs) {
			all = append(all, finding)
			if remember {
				if n.reported == nil {
					n.reported = map[string]bool{}
				}
				n.reported[finding] = true
			}
		}
	}
	if len(all) == 0 {
		return silentInputs(nodes)
	}
	return strings.Join(all, "\n")
}

// silentInputs speaks only if no input among nodes has sent anything.
func silentInputs(nodes []*Node) string {
	var all []string
	for _, n := range nodes {
		if source, ok := n.operator.(Source); ok {
			if source.Sent() > 0 {
				return ""
			}
			all = append(all, n.Label()+" has sent no records")
		}
	}
	return strings.Join(all, "\n")
}

// Watermark implements link.Source.
func (l Link) Watermark() (t time.Time) {
	l.Node.Runtime.Inspect(func() { t = millis.Time(l.Node.Watermark()) })
	return t
}

// Dropped implements link.Source.
func (l Link) Dropped() (kept []link.Dropped, total int) {
	l.Node.Runtime.Inspect(func() {
		nodes := []*Node{l.Node}
		if l.Node.Role != Transform {
			nodes, _ = l.Node.upstream()
		}
		kept, total = dropped(nodes)
	})
	return kept, total
}

func dropped(nodes []*Node) (kept []link.Dropped, total int) {
	for _, n := range nodes {
		for _, d := range n.dropped.kept {
			kept = append(kept, d.Dropped)
		}
		total += n.dropped.total
	}
	return kept, total
}

// Pipeline is a whole runtime as matchers and fixtures see it.
type Pipeline struct{ *Runtime }

// Why implements link.Source.
func (p Pipeline) Why() string { return p.Explain() }

// Reported implements link.Source.
func (p Pipeline) Reported() {
	for _, n := range p.nodes {
		if n.Role != Transform {
			Link{n}.Reported()
		}
	}
}

// Watermark implements link.Source, with the least of any node's.
func (p Pipeline) Watermark() time.Time {
	least := none
	p.Inspect(func() {
		for i, n := range p.nodes {
			if i == 0 || n.Watermark() < least {
				least = n.Watermark()
			}
		}
	})
	return millis.Time(least)
}

// Dropped implements link.Source.
func (p Pipeline) Dropped() (kept []link.Dropped, total int) {
	p.Inspect(func() { kept, total = dropped(p.nodes) })
	return kept, total
}

// Inputs implements link.Pipeline.
func (p Pipeline) Inputs() (inputs []link.Input) {
	for _, n := range p.nodes {
		if in, ok := n.operator.(link.Input); ok {
			inputs = append(inputs, in)
		}
	}
	return inputs
}
