package harness

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/source"
	"github.com/streamtest/streamtest/internal/millis"
)

// steps is what a test can do to an input, or to one partition of it.
type steps[T any] struct {
	input *source.Input[T]
	index int
}

func (p steps[T]) test() TB { return p.input.Node.Runtime.T }

// Send sends values in order, with the times that EventTime gives them or else
// with none.
func (p steps[T]) Send(values ...T) {
	if err := p.input.Send("Send", p.index, millis.None, values); err != nil {
		p.test().Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// SendAt sends values in order with the event time at, rounded down to a
// millisecond, whatever EventTime would give them.
func (p steps[T]) SendAt(at time.Time, values ...T) {
	if err := p.input.Send("SendAt", p.index, millis.From(at), values); err != nil {
		p.test().Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// Watermark declares that no record at or before t is still to come. When it
// returns, every timer and window that this makes due has fired, earliest
// first. Repeating a watermark fires nothing; an earlier one fails the test.
func (p steps[T]) Watermark(t time.Time) {
	if err := p.input.Watermark(p.index, t); err != nil {
		p.test().Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// Idle stops this source from holding the watermark back, until its next step.
func (p steps[T]) Idle() {
	if err := p.input.Idle(p.index); err != nil {
		p.test().Helper()
		p.input.Node.Runtime.Report(err)
	}
}

// Close says that nothing more will come. When an input's last partition closes,
// it sends the final watermark, clock.End(). Closing twice does nothing.
func (p steps[T]) Close() {
	if err := p.input.Close(p.index); err != nil {
		p.test().Helper()
		p.input.Node.Runtime.Report(err)
	}
}
