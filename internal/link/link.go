// Package link lets matchers and fixtures reach the harness behind a sink or
// an operator without any of that showing in the public API.
package link

import (
	"reflect"
	"time"
)

// Source is the part of a pipeline that feeds one sink or operator.
// Any goroutine may call its methods.
type Source interface {
	// Test returns what each function between the user's line and a read must call
	// Helper on, so that a failure which the read raises is placed at that line.
	Test() Test
	// Sync starts the pipeline and delivers held steps. During a step, and
	// after the test, it does nothing.
	Sync()
	// Why says what upstream is holding output back or has dropped, in lines
	// without a "why:" prefix or a final newline. It is "" if nothing is.
	Why() string
	// Reported notes that a failure message has shown the text of Why, so that
	// the harness does not log it a second time.
	Reported()
	// Settled reports whether the pipeline has stopped, or this part's input has ended, so
	// that nothing more can come.
	Settled() bool
	// AwaitsClock says what could bring output if only the harness's clock moved, and
	// where the clock is. It is "" if nothing could, or if a step is running.
	AwaitsClock() string
	// CheckAtEnd has the error of check fail a test that has otherwise passed.
	CheckAtEnd(check func() error)
	// Watermark is the last watermark to arrive, or the zero time.
	Watermark() time.Time
	// Dropped lists records dropped as late: by this operator or, for a sink,
	// by every operator upstream. Only the first ones are kept; total counts all.
	Dropped() (kept []Dropped, total int)
}

// Standstill says what is wrong with polling while something awaits the clock.
func Standstill(awaited string) string {
	return "polling cannot see output that waits for the clock, since virtual time stands still: " + awaited +
		"\nmove the clock with the harness's Advance, and then use Expect"
}

// Test is a test, as far as marking helpers goes.
type Test interface{ Helper() }

// NoTest is the Test of a call that cannot fail, since marking a helper is slow.
type NoTest struct{}

// Helper does nothing.
func (NoTest) Helper() {}

// Dropped is a record that came too late for an operator.
type Dropped struct {
	Value     any
	Time      time.Time
	Watermark time.Time
}

// Handle is embedded, under an unexported alias, in the types that Of knows.
type Handle struct{ source Source }

// To returns a handle on source.
func To(source Source) Handle { return Handle{source} }

func (h *Handle) linked() Source { return h.source }

// Of returns the source behind a harness's sink or operator, and nil for anything else.
func Of(v any) Source {
	if h, ok := v.(interface{ linked() Source }); ok {
		if p := reflect.ValueOf(v); p.Kind() == reflect.Pointer && p.IsNil() {
			return nil
		}
		return h.linked()
	}
	return nil
}

// TestOf is Source.Test for anything that Of takes.
func TestOf(v any) Test {
	if source := Of(v); source != nil {
		return source.Test()
	}
	return NoTest{}
}

// Pipeline is the Source of a whole harness. Its steps return their failures,
// so that a script can report them at its own line.
type Pipeline interface {
	Source
	Advance(time.Duration) error
	Checkpoint() error
	Finish() error
	Cancel() error
	// Inputs lists the inputs in the order declared.
	Inputs() []Input
}

// AllPartitions addresses a whole input, as the input's own methods do.
const AllPartitions = -1

// Input takes steps without knowing the type of its records. A step returns its
// failure instead of reporting it.
type Input interface {
	Name() string
	Type() reflect.Type
	Partitions() int
	// SendValue sends a value of Type. If at is zero it is Send, else SendAt.
	SendValue(partition int, at time.Time, value any) error
	Watermark(partition int, at time.Time) error
	Idle(partition int) error
	Close(partition int) error
}
