package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/source"
	"github.com/streamtest/streamtest/internal/millis"
)

// steps is what a test can do to an input, or to one partition of it, without knowing
// the type of its records.
type steps struct {
	input *source.Input
	index int
}

// Partition is a part of an Input that keeps its own order and watermark.
type Partition[T any] struct{ *steps }

// Send is [Input.Send] for this partition.
func (p Partition[T]) Send(values ...T) {
	if err := send(p.steps, "Send", time.Time{}, values); err != nil {
		p.input.Node.Runtime.T.Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// SendAt is [Input.SendAt] for this partition.
func (p Partition[T]) SendAt(at time.Time, values ...T) {
	if err := send(p.steps, "SendAt", at, values); err != nil {
		p.input.Node.Runtime.T.Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// Send sends values in order, with the times that EventTime gives them or else
// with none.
func (in *Input[T]) Send(values ...T) {
	if err := send(&in.steps, "Send", time.Time{}, values); err != nil {
		in.input.Node.Runtime.T.Helper()
		in.input.Node.Runtime.Report(err)
	}
}

// SendAt sends values in order with the event time at, rounded down to a
// millisecond, whatever EventTime would give them.
func (in *Input[T]) SendAt(at time.Time, values ...T) {
	if err := send(&in.steps, "SendAt", at, values); err != nil {
		in.input.Node.Runtime.T.Helper()
		in.input.Node.Runtime.Report(err)
	}
}

//go:noinline
func send[T any](p *steps, verb string, at time.Time, values []T) error {
	record := p.input.Record.(*T)
	timeOf, _ := p.input.UserTimeOf.(func(T) time.Time)
	return p.input.Send(verb, p.index, at, len(values), func(from, to int, at int64, emit flow.Emit) {
		if at != millis.None || timeOf == nil {
			for _, *record = range values[from:to] {
				emit(record, flow.Stamp{At: at})
			}
			return
		}
		for _, *record = range values[from:to] {
			emit(record, flow.Stamp{At: millis.From(timeOf(*record))})
		}
	})
}

// Watermark declares that no record at or before t is still to come. When it
// returns, every timer and window that this makes due has fired, earliest
// first. Repeating a watermark fires nothing; an earlier one fails the test.
func (p *steps) Watermark(t time.Time) {
	if err := p.input.Watermark(p.index, t); err != nil {
		p.input.Node.Runtime.T.Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// Idle stops this source from holding the watermark back, until its next step.
func (p *steps) Idle() {
	if err := p.input.Idle(p.index); err != nil {
		p.input.Node.Runtime.T.Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// Close says that nothing more will come. When an input's last partition closes,
// it sends the final watermark, clock.End(), and operators with no other open input
// drop their processing-time timers. Closing twice does nothing.
func (p *steps) Close() {
	if err := p.input.Close(p.index); err != nil {
		p.input.Node.Runtime.T.Helper()
		p.input.Node.Runtime.Report(err)
	}
}
