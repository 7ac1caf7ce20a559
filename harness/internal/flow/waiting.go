package flow

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Origin is a place where watermarks begin.
type Origin struct {
	Label     string
	Watermark int64
	Idle      bool
	// Silence says why there is no watermark, and Advice how to raise it.
	Silence, Advice string
}

// Originator is an operator whose watermarks are its own, not its inputs'.
type Originator interface{ Origins() []Origin }

func (n *Node) origins() (origins []Origin) {
	for nodes, i := []*Node{n}, 0; i < len(nodes); i++ {
		if o, ok := nodes[i].operator.(Originator); ok {
			origins = append(origins, o.Origins()...)
			continue
		}
		for _, e := range slices.Concat(nodes[i].inputs...) {
			if !slices.Contains(nodes, e.from.node) {
				nodes = append(nodes, e.from.node)
			}
		}
	}
	return origins
}

func (o Origin) String() string {
	switch {
	case o.Idle:
		return o.Label + " is idle"
	case o.Watermark == none:
		return o.Label + " " + o.Silence
	}
	return o.Label + " is at " + Time(o.Watermark)
}

// NeedsWatermark ends a finding with who keeps the node's watermark below need.
func (r *Report) NeedsWatermark(need int64) {
	var ahead, behind []Origin
	var advice []string
	for _, o := range r.node.origins() {
		if o.Idle || o.Watermark >= need {
			ahead = append(ahead, o)
			continue
		}
		behind = append(behind, o)
		if !slices.Contains(advice, o.Advice) {
			advice = append(advice, o.Advice)
		}
	}
	now := "it has no watermark yet"
	if at := r.node.Watermark(); at != none {
		now = "its watermark is " + Time(at)
	}
	who := list(ahead) + ", but " + list(behind)
	if len(ahead) == 0 || len(behind) == 0 {
		who = list(append(ahead, behind...))
	}
	r.Line("%s and needs %s: %s", now, Time(need), who)
	if len(behind) == 0 {
		advice = []string{"it acts only when a watermark rises: send a later one, or call Finish"}
	}
	r.advise(strings.Join(advice, "; "))
}

func list(origins []Origin) string {
	const most = 3
	var parts []string
	for _, o := range origins[:min(len(origins), most)] {
		parts = append(parts, o.String())
	}
	if len(origins) > most {
		parts = append(parts, fmt.Sprintf("so are %d more", len(origins)-most))
	}
	return strings.Join(parts, " and ")
}

// NeedsClock ends a finding with how far the clock is from need.
func (r *Report) NeedsClock(need int64) {
	rt := r.node.Runtime
	r.Line("the clock is at %s and needs %s", Time(rt.now), Time(need))
	advice := "call Advance"
	if wait := max(need, rt.now) - rt.now; wait < int64(1<<62/time.Millisecond) {
		advice += fmt.Sprintf("(%v)", time.Duration(wait)*time.Millisecond)
	}
	if rt.phase == finished {
		r.Line("Finish drops processing-time timers, as Flink does: %s before it", advice)
		return
	}
	r.advise(advice)
}

func (r *Report) advise(advice string) {
	switch r.node.Runtime.phase {
	case cancelled:
		r.Line("Cancel stopped the pipeline before that")
	case failed:
		r.Line("the pipeline failed before that")
	default:
		r.Line("%s", advice)
	}
}
