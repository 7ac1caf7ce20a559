package why

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/internal/millis"
)

// Origin is a place where watermarks begin.
type Origin struct {
	Label     string
	Watermark int64
	Idle      bool
	// Silence says why there is no watermark, and Advice how to raise it.
	Silence, Advice string
}

func (o Origin) String() string {
	switch {
	case o.Idle:
		return o.Label + " is idle"
	case o.Watermark == millis.None:
		return o.Label + " " + o.Silence
	}
	return o.Label + " is at " + Time(o.Watermark)
}

// NeedsWatermark ends a finding with who keeps the operator's watermark below need.
func (r *Report) NeedsWatermark(need int64) {
	var ahead, behind []Origin
	var advice []string
	for _, o := range r.Origins() {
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
	if r.Watermark != millis.None {
		now = "its watermark is " + Time(r.Watermark)
	}
	who := list(ahead) + ", but " + list(behind)
	if len(ahead) == 0 || len(behind) == 0 {
		who = list(append(ahead, behind...))
	}
	r.Line("%s and needs %s%s", now, Time(need), strings.TrimSuffix(": "+who, ": "))
	if len(behind) == 0 {
		advice = []string{"it acts only when a watermark rises: send a later one, or call Finish"}
	}
	r.Advise(strings.Join(advice, "; "))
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
	r.Line("the clock is at %s and needs %s", Time(r.Now), Time(need))
	advice := "call Advance"
	if wait := max(need, r.Now) - r.Now; wait < int64(1<<62/time.Millisecond) {
		advice += fmt.Sprintf("(%v)", time.Duration(wait)*time.Millisecond)
	}
	if r.Closed {
		r.Line("its input has ended, which drops processing-time timers, as in Flink: %s before Close, and use Source in place of Elements or Run, which close at once", advice)
		return
	}
	if r.Phase == step.Finished {
		r.Line("Finish drops processing-time timers, as Flink does: %s before it", advice)
		return
	}
	r.Advise(advice)
}

// Advise ends a finding with what the test can do, or with what has stopped the pipeline.
func (r *Report) Advise(advice string) {
	switch r.Phase {
	case step.Cancelled:
		r.Line("Cancel stopped the pipeline before that")
	case step.Failed:
		r.Line("the pipeline failed before that")
	default:
		r.Line("%s", advice)
	}
}
