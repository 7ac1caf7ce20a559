package picture

import (
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
	"github.com/streamtest/streamtest/testsink"
)

// story is a run as the page's script reads it. Steps are numbered from 1.
type story struct {
	Test
	Origin    int64  `json:"origin"`
	Nodes     []node `json:"nodes"`
	Edges     []edge `json:"edges"`
	Steps     []step `json:"steps"`
	Bands     []band `json:"bands"`
	CutSteps  int    `json:"cutSteps"`
	CutEvents int    `json:"cutEvents"`
}

type node struct {
	Label string `json:"label"`
	Kind  string `json:"kind"`
	Site  string `json:"site"`
	Input bool   `json:"input"`
	Sink  bool   `json:"sink"`
	// Watermarks is an input's, at the end of each step that changed it.
	Watermarks []level `json:"watermarks,omitempty"`
}

type level struct {
	Step int     `json:"step"`
	At   instant `json:"at"`
}

type edge struct {
	From    int    `json:"from"`
	To      int    `json:"to"`
	Output  string `json:"output"`
	Records int    `json:"records"`
}

type step struct {
	Text    string   `json:"text"`
	Clock   string   `json:"clock"`
	Effects []effect `json:"effects,omitempty"`
}

// effect is something that a step caused, in words and as a place on the chart.
type effect struct {
	Kind string  `json:"kind"`
	Node int     `json:"node"`
	Text string  `json:"text"`
	At   instant `json:"at"` // of a record; a firing is at its window's end
	// Plain is set if the step's own text says all this.
	Plain bool `json:"plain,omitempty"`
}

// instant is an event time. In JSON it is milliseconds, "none" or "end".
type instant int64

func (t instant) MarshalJSON() ([]byte, error) {
	switch int64(t) {
	case millis.None:
		return []byte(`"none"`), nil
	case millis.End:
		return []byte(`"end"`), nil
	}
	return strconv.AppendInt(nil, int64(t), 10), nil
}

func spell(at int64) string { return show.Time(millis.Time(at)) }

// reader turns events into a story.
type reader struct {
	story
	windows    windows
	stepNode   int           // the input that the current step is on, or -1
	watermarks map[int]int64 // of the inputs, at the last checkpoint
}

func read(test Test, run *trace.Run) story {
	r := reader{story: story{Test: test, Origin: millis.Origin, Nodes: []node{}, Edges: []edge{}, Steps: []step{}, CutSteps: run.CutSteps, CutEvents: run.Cut}}
	for i, label := range run.Labels() {
		n := run.Nodes[i]
		r.Nodes = append(r.Nodes, node{Label: label, Kind: n.Kind, Site: n.Site, Input: true, Sink: n.Sink})
	}
	for _, e := range run.Edges {
		r.Edges = append(r.Edges, edge(*e))
		r.Nodes[e.To].Input = false
	}
	for _, e := range run.Events {
		if e.Kind == trace.Step {
			r.begin(e)
			continue
		}
		if len(r.Steps) == 0 {
			r.Steps, r.stepNode = append(r.Steps, step{Text: "start"}), -1
		}
		r.effect(e)
	}
	r.Bands = r.windows.bands()
	return r.story
}

func (r *reader) begin(e trace.Event) {
	r.Steps = append(r.Steps, step{Text: e.Text, Clock: spell(e.At)})
	r.stepNode = e.Node
	switch {
	case e.Node >= 0:
	case e.Text == "checkpoint":
		r.windows.checkpoint(len(r.Steps))
		r.watermarks = map[int]int64{}
		for i, n := range r.Nodes {
			if len(n.Watermarks) > 0 {
				r.watermarks[i] = int64(n.Watermarks[len(n.Watermarks)-1].At)
			}
		}
	case strings.HasPrefix(e.Text, "crash"):
		r.windows.crash(len(r.Steps))
		for i, n := range r.Nodes {
			if at, ok := r.watermarks[i]; ok {
				r.setWatermark(i, at)
			} else if len(n.Watermarks) > 0 {
				r.setWatermark(i, millis.None)
			}
		}
	}
}

func (r *reader) setWatermark(input int, at int64) {
	levels := &r.Nodes[input].Watermarks
	if n := len(*levels); n > 0 && (*levels)[n-1].Step == len(r.Steps) {
		*levels = (*levels)[:n-1]
	}
	*levels = append(*levels, level{len(r.Steps), instant(at)})
}

func (r *reader) effect(e trace.Event) {
	now := len(r.Steps)
	s, own := &r.Steps[now-1], e.Node == r.stepNode
	add := func(kind, text string, at int64) {
		said := text
		if e.Kind == trace.Sent {
			said = trace.At(at) // the step has the record, but not a time from EventTime
		}
		s.Effects = append(s.Effects, effect{kind, e.Node, text, instant(at), own && strings.HasSuffix(s.Text, said)})
	}
	switch e.Kind {
	case trace.Sent:
		add("sent", e.Text+trace.At(e.At), e.At)
	case trace.Output:
		add("output", e.Text+trace.At(e.At), e.At)
	case trace.Dropped:
		add("dropped", "dropped as late: "+e.Text+trace.At(e.At), e.At)
	case trace.Watermark:
		r.windows.watermark(e.Node, e.At, now)
		n := r.Nodes[e.Node]
		if n.Input {
			r.setWatermark(e.Node, e.At)
		}
		if n.Input || n.Sink {
			add("watermark", "watermark "+spell(e.At), e.At)
		}
	case trace.Opened:
		r.windows.open(e, now)
		add("window", "opened "+describe(e), place(e))
	case trace.Merged:
		r.windows.merge(e, now)
		add("window", "session is now "+describe(e), place(e))
	case trace.Fired:
		r.windows.fire(e, now)
		add("fired", "fired "+describe(e)+", "+testsink.Timing(e.Timing).String(), place(e))
	}
}

// placed reports whether the event's window is a span of event time.
func placed(e trace.Event) bool { return e.Start != millis.None && !e.Clock }

// place is where the chart shows the end of the event's window.
func place(e trace.Event) int64 {
	switch {
	case e.Start == millis.None:
		return millis.End // as its results have
	case e.Clock:
		return millis.None
	}
	return e.End
}

func describe(e trace.Event) string {
	switch {
	case e.Start == millis.None:
		return "the window of " + e.Key
	case e.Clock:
		return span(e.Start, e.End) + " of the clock for " + e.Key
	}
	return span(e.Start, e.End) + " for " + e.Key
}

func span(start, end int64) string { return "[" + spell(start) + ", " + spell(end) + ")" }
