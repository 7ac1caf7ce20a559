package conformance

import (
	"fmt"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/testsink"
)

// Epoch starts the clock where the recorder's starts.
func Epoch() harness.Option { return harness.ClockStart(time.UnixMilli(0)) }

// Play runs a case and returns a result for each step.
func Play(c Case) (results []Result, err error) {
	var problem error
	err = harness.Execute(func(h *harness.Harness) {
		defer h.Cancel()
		var p *Pipeline
		if p, problem = Build(h, c, harness.Collect[Row]); problem != nil {
			return
		}
		watermarks := map[string]time.Time{}
		for _, step := range c.Steps {
			if problem = p.Take(step); problem != nil {
				return
			}
			result := Result{}
			for name, sink := range p.Sinks {
				seen := Seen{Records: Drain(sink)}
				if w := sink.Watermark(); !w.Equal(watermarks[name]) {
					watermarks[name], seen.Watermark = w, optionalMillis(w)
				}
				if seen.Records != nil || seen.Watermark != nil {
					result[name] = seen
				}
			}
			results = append(results, result)
		}
	}, Epoch())
	if problem != nil {
		return nil, problem
	}
	return results, err
}

// Take takes one step.
func (p *Pipeline) Take(step Step) error {
	if step.Do == "advance" {
		p.harness.Advance(ms(step.By))
		return nil
	}
	in, ok := p.inputs[step.To]
	if !ok {
		return fmt.Errorf("the step %+v names no source", step)
	}
	switch step.Do {
	case "send":
		in.SendAt(time.UnixMilli(step.At), Row{Key: step.Key, Value: step.Value})
	case "watermark":
		in.Watermark(time.UnixMilli(step.At))
	case "idle":
		in.Idle()
	case "end":
		in.Close()
	default:
		return fmt.Errorf("unknown step %q", step.Do)
	}
	return nil
}

// Drain takes what a sink holds.
func Drain(sink *testsink.Sink[Row]) (outputs []Output) {
	for _, r := range sink.Records() {
		outputs = append(outputs, Output{r.Value, optionalMillis(r.Time)})
	}
	sink.Take()
	return outputs
}

func optionalMillis(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	at := t.UnixMilli()
	return &at
}

func ms(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
