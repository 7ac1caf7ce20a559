package service

import (
	"runtime"
	"strings"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// event is a line of the story, which reads text, then what the effect does, then rest.
// It is put together only if it is shown.
type event struct {
	kind       trace.Kind
	moved      bool // Explore has caused it
	text, rest string
	effect     *Effect // or nil

	at     time.Time
	node   *flow.Node
	number int // the instance's, or 0
}

func (e *event) words() (text, line string) {
	if e.effect == nil {
		return e.text, ""
	}
	return e.text + e.effect.Describe() + e.rest, virtual.UsersLine(e.effect.callers)
}

// String is the line as a report shows it.
func (e *event) String() string {
	text, line := e.words()
	if line != "" {
		text += " (" + line + ")"
	}
	return strings.TrimPrefix(e.node.Label(), "service ") + " " + text
}

// When gives a report the line's time.
func (e *event) When() string { return show.Time(e.at) }

func firstLine(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\n")
	return text
}

// tell adds to the story, from the bubble.
func (p *Instance) tell(e event) {
	g := p.group
	if !g.watched || p.service.Fake && g.explorer != nil && e.effect == nil { // a fake's comings and goings say nothing
		return
	}
	for range p.turnsToWait(e.kind, e.effect) {
		runtime.Gosched()
	}
	e.node, e.number = p.service.Node, p.number
	g.tell(e)
}

// turnsToWait is how often to give way before telling of an event. What passes on a channel is
// told by the goroutine at its other end, only after the instance has gone on. So a take goes
// first, then a write on a channel, then the rest, and last the end of input that an ack has
// caused. Giving way changes Go's timing, so a plain run that is drawn does it only where the
// story could otherwise be out of order.
func (p *Instance) turnsToWait(kind trace.Kind, effect *Effect) int {
	const channel, other, last = 2, 5, 8 // one turn is not enough: Go sometimes hands it straight back
	tidy, offered := p.group.tidy, p.offers.Load() > 0
	switch {
	case kind == trace.Took:
		if effect.ends && (tidy || p.group.drawn) {
			return last
		}
	case effect != nil && effect.received:
		if tidy || offered {
			return channel
		}
	case tidy, effect != nil && (offered || p.drains.Load()):
		return other
	}
	return 0
}

func (g *Group) tell(e event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e.at = time.Now()
	g.story = append(g.story, &e)
	g.learn(&e)
}

func (p *Instance) say(kind trace.Kind, text string) { p.tell(event{kind: kind, text: text}) }

// publishStory hands the new events to the search and the trace, on the test's goroutine.
func (g *Group) publishStory() {
	if !g.watched {
		return
	}
	g.mu.Lock()
	events := g.story
	g.story = nil
	g.mu.Unlock()
	for _, e := range events {
		if g.explorer != nil {
			g.explorer.Tell(e, e.moved)
		}
		if run := g.rt.Trace; run.Drawn() {
			text, line := e.words()
			run.Add(trace.Event{Kind: e.kind, Node: e.node.ID, Instance: e.number, Text: text, Key: line, At: millis.From(e.at), Moved: e.moved})
		}
	}
}
