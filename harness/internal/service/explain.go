package service

import (
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/show"
)

// Explain implements flow.Operator.
func (s *Service) Explain(r *why.Report) {
	p, g := s.current, s.group
	if p == nil {
		return
	}
	gone := p.gone.Load()
	// After the test everything has been stopped, so say how things stood before.
	running := !s.ended && !gone && !s.down
	if s.down {
		r.Section("has been stopped or killed")
		r.Line("call Start")
	}
	if count, first := s.waiting(); count > 0 {
		r.Section("has %s waiting that it has not taken, starting with %s", show.Count(count, "record"), first)
		if gone {
			r.Line("it has already %s", s.Ends)
		}
	}
	for _, in := range s.inputs {
		in.explain(r)
	}
	gave, held := 0, false
	for _, o := range s.outputs {
		gave += o.Outlet.Gave
		held = o.explain(r, running) || held
	}
	if s.Node.Took > 0 && gave == 0 && !held && len(s.outputs) > 0 {
		r.Section("took %s and gave none", show.Count(s.Node.Took, "record"))
		if running {
			r.Line("the clock is at %s: Advance fires its timers, and Finish closes its input", show.Time(g.rt.Time()))
		}
	}
	if p.overstayed {
		r.Section("had not %s %v after its input ended, so Finish cancelled it", s.Ends, g.Grace)
		r.Line("if it needs longer, call bubble.SetGrace")
	}
}

func (in *Input) explain(r *why.Report) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if taken := in.unacked - len(in.from(in.position())); in.acks && taken > 0 {
		r.Section("has taken %s%s that it has not acked, starting with %s", show.Count(taken, "message"), in.origin(), brief(in.log[in.settled]))
	}
}

// explain reports whether the output is what holds records up.
func (o *Output) explain(r *why.Report, running bool) (held bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lost != nil {
		r.Section("had %s when it wrote %s to its %s, so that is lost", o.service.Ends, brief(o.lost), o.label)
		r.Line("have it wait for its goroutines")
	}
	switch {
	case running && o.paused.Load():
		r.Section("has its %s paused", o.label)
		r.Line("call Resume")
	case running && o.delay > 0 && (o.lingering.Load() > 0 || o.service.current.muted.Load()):
		r.Section("has a slow %s, where each write takes %v", o.label, o.delay)
		r.Line("call Advance")
	default:
		return false
	}
	return true
}

func (s *Service) origins() []why.Origin {
	if s.ended {
		return nil
	}
	return []why.Origin{{Label: s.Node.Label(), Watermark: s.watermark, Silence: "has sent no watermark", Advice: "a stage's watermark follows the clock: call Advance, or Finish"}}
}
