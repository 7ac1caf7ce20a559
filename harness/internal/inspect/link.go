package inspect

import (
	"slices"
	"strings"
	"time"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/timers"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// Link is a node as matchers see it. It is a link.Source.
type Link struct{ Node *flow.Node }

// Test implements link.Source.
func (l Link) Test() link.Test { return l.Node.Runtime.Test() }

// Sync implements link.Source.
func (l Link) Sync() {
	l.Test().Helper()
	l.Node.Runtime.Sync()
}

// Settled implements link.Source. A sink that commits still has that to come after its input ends.
func (l Link) Settled() (ended bool) {
	open := func(n *flow.Node) bool {
		return n.Commit != nil || n.Role != flow.Collector && !n.Ended()
	}
	rt := l.Node.Runtime
	nodes, _ := l.Node.Upstream()
	rt.Peek(func() { ended = rt.Phase == step.Running && !slices.ContainsFunc(nodes, open) })
	return ended || Pipeline{driver.Of(rt)}.Settled()
}

// AwaitsClock implements link.Source.
func (l Link) AwaitsClock() string {
	if l.Settled() {
		return ""
	}
	nodes, _ := l.Node.Upstream()
	return awaitsClock(l.Node.Runtime, nodes)
}

func awaitsClock(rt *flow.Runtime, nodes []*flow.Node) (cause string) {
	rt.Peek(func() {
		if rt.Phase != step.Running || rt.Over {
			return
		}
		if at, _, ok := rt.Clock.Peek(); ok {
			cause = "the harness's clock has a timer set for " + show.Time(rt.Clock.Time(at).Truncate(time.Millisecond))
		}
		for _, c := range rt.Clocked() {
			if t, ok := c.Next(timers.Processing, millis.End); ok && slices.Contains(nodes, c.Subtask().Node) {
				cause = c.Subtask().Node.Label() + " has a processing-time timer set for " + why.Time(t.At)
			}
		}
		for _, n := range nodes {
			if n.Live != nil && n.Live() {
				cause = n.Label() + " runs in virtual time"
			}
		}
		if cause != "" {
			cause += ", and the clock is at " + why.Time(rt.Now())
		}
	})
	return cause
}

// CheckAtEnd implements link.Source.
func (l Link) CheckAtEnd(check func() error) {
	l.Node.Runtime.Inspect(func() { l.Node.Runtime.CheckAtEnd(check) })
}

// Why implements link.Source.
func (l Link) Why() string { return l.explain(false) }

// Reported implements link.Source.
func (l Link) Reported() { l.explain(true) }

func (l Link) explain(remember bool) string {
	text := "a step is still running, and its output shows when it ends"
	l.Sync()
	l.Node.Runtime.Peek(func() {
		nodes, outlets := l.Node.Upstream()
		var all []string
		for _, n := range nodes {
			for _, finding := range findings(n, outlets) {
				if all = append(all, finding); remember {
					if n.Reported == nil {
						n.Reported = map[string]bool{}
					}
					n.Reported[finding] = true
				}
			}
		}
		if all == nil {
			all = silentInputs(nodes)
		}
		text = strings.Join(all, "\n")
	})
	return text
}

// silentInputs speaks only if no input among nodes has sent anything.
func silentInputs(nodes []*flow.Node) (all []string) {
	for _, n := range nodes {
		if n.Source != nil {
			if n.Source.Sent() > 0 {
				return nil
			}
			all = append(all, n.Label()+" has sent no records")
		}
	}
	return all
}

// Watermark implements link.Source.
func (l Link) Watermark() (t time.Time) {
	l.Test().Helper()
	l.Node.Runtime.Inspect(func() { t = millis.Time(l.Node.Watermark()) })
	return t
}

// Dropped implements link.Source.
func (l Link) Dropped() (kept []link.Dropped, total int) {
	l.Test().Helper()
	l.Node.Runtime.Inspect(func() {
		nodes := []*flow.Node{l.Node}
		if l.Node.Role != flow.Transform {
			nodes, _ = l.Node.Upstream()
		}
		kept, total = dropped(nodes)
	})
	return kept, total
}

func dropped(nodes []*flow.Node) (kept []link.Dropped, total int) {
	for _, n := range nodes {
		kept, total = append(kept, n.Dropped.Kept...), total+n.Dropped.Total()
	}
	return kept, total
}

// Pipeline is a whole runtime as matchers and fixtures see it. It is a link.Pipeline.
type Pipeline struct{ *driver.Driver }

// Settled implements link.Source.
func (p Pipeline) Settled() (settled bool) {
	p.Peek(func() { settled = p.Phase >= step.Finished || p.Over })
	return settled
}

// AwaitsClock implements link.Source.
func (p Pipeline) AwaitsClock() string { return awaitsClock(&p.Runtime, p.Nodes()) }

// Reported implements link.Source.
func (p Pipeline) Reported() {
	for _, n := range p.Nodes() {
		if n.Role != flow.Transform {
			Link{n}.Reported()
		}
	}
}

// Watermark implements link.Source, with the least of any node's.
func (p Pipeline) Watermark() time.Time {
	least := millis.None
	p.Inspect(func() {
		for i, n := range p.Nodes() {
			if i == 0 || n.Watermark() < least {
				least = n.Watermark()
			}
		}
	})
	return millis.Time(least)
}

// Dropped implements link.Source.
func (p Pipeline) Dropped() (kept []link.Dropped, total int) {
	p.Inspect(func() { kept, total = dropped(p.Nodes()) })
	return kept, total
}

// Inputs implements link.Pipeline.
func (p Pipeline) Inputs() (inputs []link.Input) {
	for _, n := range p.Nodes() {
		if n.Source != nil {
			inputs = append(inputs, n.Source)
		}
	}
	return inputs
}
