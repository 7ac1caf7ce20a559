package pardo

import (
	"bytes"
	"fmt"
	"reflect"
	"time"

	"github.com/streamtest/streamtest/harness/beamtest/internal/sdk"
	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/internal/millis"
)

// task is one subtask: a worker with its own instance of the DoFn.
type task struct {
	operator *Operator
	subtask  *flow.Subtask
	worker   *sdk.Worker // nil before the first bundle
	bundle   []sdk.Element
	timers   [2]queue[*timer] // by timers.Domain
	windows  []int64          // reused for each record
	call     int              // of the test, which brought the last record under Explore
	idle     bool
	ended    bool
}

// take adds a record to the bundle, once for each of its windows that has not expired.
func (t *task) take(record any, stamp flow.Stamp) {
	o, n := t.operator, t.operator.Node
	if t.cutsBefore(record) {
		t.endBundle()
	}
	n.Begin(t.subtask.Index, record)
	n.Took++
	if o.program.WindowSize() > 0 {
		n.CheckEventTime(stamp.At)
	}
	encoded, key := o.encode(record)
	encoded, at, before := bytes.Clone(encoded), toBeam(stamp.At), len(t.bundle)
	t.windows = o.program.AppendWindows(t.windows[:0], at)
	for _, w := range t.windows {
		if !o.program.Stateful || w == sdk.Global || o.expiry(w) > t.subtask.Watermark {
			t.bundle = append(t.bundle, sdk.Element{Encoded: encoded, At: at, Window: w})
		}
	}
	if len(t.bundle) == before && len(t.windows) > 0 {
		o.late.Late(o.key(key), record, stamp.At)
	}
	n.End()
}

// cutsBefore lets Explore end a bundle between any two records. It holds the test's
// steps back, so its first choice has to restore the ends that those would have made.
func (t *task) cutsBefore(record any) bool {
	n := t.operator.Node
	if n.Runtime.Explorer == nil {
		return false
	}
	call := driver.Of(n.Runtime).Call()
	cuts := [2]bool{call != t.call, call == t.call}
	if t.call = call; len(t.bundle) == 0 {
		return false
	}
	return cuts[n.Runtime.Explorer.Tie(len(cuts), func(i int) string {
		if cuts[i] {
			return n.Label() + ": start a new bundle " + flow.OnRecord(record)
		}
		return n.Label() + ": keep the bundle open " + flow.OnRecord(record)
	})]
}

// endBundle runs the bundle of records, and any timers that it sets for the past.
func (t *task) endBundle() {
	t.flush()
	t.fireDue()
	t.operator.release()
}

// flush runs the bundle of records, if there are any.
func (t *task) flush() {
	elements := t.bundle
	if len(elements) == 0 {
		return
	}
	t.bundle = t.bundle[:0]
	o := t.operator
	t.run(o.Node.Runtime.Time(), len(elements), func() (sdk.Result, *sdk.Failure) { return t.worker.Process(elements) }, func(i int) string {
		record := reflect.New(o.input.records).Interface()
		if o.input.decode(o.program.Input, elements[i].Encoded, record) != nil {
			return "on a record that cannot be decoded"
		}
		return flow.OnRecord(record)
	})
}

// run runs a bundle of so many items, with the clock at now, and then passes on
// what it emitted and sets its timers. As in Beam, a failed bundle emits nothing.
func (t *task) run(now time.Time, items int, bundle func() (sdk.Result, *sdk.Failure), describe func(item int) string) {
	o, n := t.operator, t.operator.Node
	var result sdk.Result
	var failure *sdk.Failure
	err := o.clock.at(now, func() (err error) {
		if t.worker == nil {
			if t.worker, err = o.program.NewWorker(o.stateOf); err != nil {
				return err
			}
		}
		result, failure = bundle()
		return nil
	})
	switch {
	case err != nil:
		n.Blame("")
		n.Runtime.Fail(err)
	case failure == nil:
	case failure.Item < 0:
		t.fail("in Setup or StartBundle", failure.Err)
	case failure.Item == items:
		t.fail("in FinishBundle", failure.Err)
	default:
		t.fail(describe(failure.Item), failure.Err)
	}
	for _, timer := range result.Timers {
		t.setTimer(timer)
	}
	o.tidy()
	for _, out := range result.Outputs {
		t.emit(out)
	}
}

func (t *task) fail(doing string, err error) {
	t.operator.Node.Blame(doing)
	t.operator.Node.Runtime.Fail(err)
}

func (t *task) emit(e sdk.Output) {
	o := t.operator
	out := o.outputs[e.Index]
	if out == nil {
		o.discarded[e.Index]++
		return
	}
	if err := out.decode(o.program.Outputs[e.Index], e.Encoded, out.record); err != nil {
		t.fail(fmt.Sprint("on output ", e.Index), fmt.Errorf("what it emitted cannot be decoded: %w", err))
	}
	o.Node.Subtask = t.subtask.Index
	out.Emit(out.record, flow.Stamp{At: fromBeam(e.At)})
}

// expiry is the watermark at which a window's state is dropped.
func (o *Operator) expiry(window int64) int64 { return millis.Add(window, o.lateness) }
