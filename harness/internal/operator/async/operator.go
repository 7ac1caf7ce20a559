// Package async is Flink's AsyncWaitOperator. Each record's request runs on a goroutine of
// its own in the harness's bubble, and all else happens on the test's goroutine.
package async

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/source"
	"github.com/streamtest/streamtest/harness/internal/schedule"
	"github.com/streamtest/streamtest/harness/internal/service"
	"github.com/streamtest/streamtest/harness/internal/valve"
)

// The settings of the operator's options.
type (
	// Unordered lets results overtake each other.
	Unordered struct{}
	// Timeout is how long a request may take.
	Timeout time.Duration
	// Fallback holds the user's function, and Call calls it.
	Fallback struct {
		Func any
		Call func(record any, err error) (result any, _ error)
	}
)

// Call makes the request for a record. Its result points to a value.
type Call = func(ctx context.Context, record any) (result any, err error)

// operator is a flow.Operator and a service.Member.
type operator struct {
	node  *flow.Node
	group *service.Group
	in    *flow.Inlet
	out   *flow.Outlet

	call      Call
	capacity  int
	unordered bool
	timeout   time.Duration // 0 for none
	fallback  func(record any, err error) (any, error)

	// declared says that its watermarks all come from the test's steps. Only then does one take a
	// place, as in Flink, which generates them now and then where the harness does after each record.
	declared bool

	// Since the last Open.
	queues   []*queue // for each subtask
	arrivals int
	starting []*entry // these have a place, and start in the bubble's next turn
	flights  *flights
}

// Add makes the operator of n, whose results are of type to.
func Add(n *flow.Node, from *flow.Stream, to reflect.Type, capacity int, call Call, settings []any) *flow.Stream {
	o := &operator{node: n, group: service.Of(n.Runtime), in: n.Inlet(from, nil), out: n.Outlet(to, ""), call: call, capacity: capacity}
	if capacity < 1 {
		n.Check(fmt.Errorf("the capacity is %d, but must be at least 1", capacity))
	}
	for _, setting := range settings {
		n.Check(o.set(setting, from.Type(), to))
	}
	n.Check(o.group.Unfit())
	n.Origins, n.Live, n.Close = o.origins, o.Pending, o.close
	if n.Add(o); n.Problem == nil {
		o.group.Members = append(o.group.Members, o)
	}
	return o.out.Stream()
}

func (o *operator) set(setting any, from, to reflect.Type) error {
	switch s := setting.(type) {
	case Unordered:
		o.unordered = true
	case Timeout:
		if o.timeout = time.Duration(s); s <= 0 {
			return fmt.Errorf("the timeout is %v; pass more than zero, or leave Timeout out", o.timeout)
		}
	case Fallback:
		f := reflect.ValueOf(s.Func)
		if f.IsNil() {
			return errors.New("the fallback is nil; pass a function")
		}
		if f.Type().In(0) != from || f.Type().Out(0) != to {
			return fmt.Errorf("the fallback is a %v, but must be a func(%v, error) (%v, error)", f.Type(), from, to)
		}
		o.fallback = s.Call
	default:
		return errors.New("it was given an option of another operator; pass only Name, Unordered, Timeout and Fallback")
	}
	return nil
}

// Open implements flow.Operator.
func (o *operator) Open(subtasks []*flow.Subtask) {
	if o.node.Runtime.Restart.Inserted && o.flights.ctx != nil {
		o.group.OweTime() // the requests since the checkpoint begin again
	}
	o.declared = declared(o.node)
	o.queues, o.starting, o.flights = nil, nil, &flights{}
	for _, s := range subtasks {
		q := &queue{operator: o, subtask: s}
		o.queues = append(o.queues, q)
		s.Generates, s.OnSignal = true, func(signal valve.Signal) { q.push(element{signal: signal}) }
		o.in.Bind(s, func(record any, stamp flow.Stamp) {
			o.node.Took++
			q.push(element{record: o.node.Runtime.Clone(record), stamp: stamp})
		})
	}
}

func declared(n *flow.Node) bool {
	return !slices.ContainsFunc(n.Makers(), func(maker *flow.Node) bool {
		switch op := maker.Operator().(type) {
		case *source.Input:
			return op.Strategy.Generate != nil
		case *operator:
			return !declared(maker)
		}
		return true
	})
}

// Save implements flow.Operator. As in Flink, a checkpoint does not wait for requests: it holds
// their records and the watermarks between them, and a restore makes the requests again.
func (o *operator) Save() func() {
	saved := make([][]element, len(o.queues))
	for i, q := range o.queues {
		for e := range q.all {
			if e.record != nil || e.signal.Kind == valve.Watermark {
				saved[i] = append(saved[i], e.element)
			}
		}
	}
	return func() {
		for i, elements := range saved {
			for _, e := range elements {
				// After a rescaling, one subtask's watermarks say nothing of another's records.
				if e.record != nil || len(saved) == len(o.queues) {
					o.queues[i%len(o.queues)].push(e)
				}
			}
		}
	}
}

// Pending implements service.Member.
func (o *operator) Pending() bool {
	return slices.ContainsFunc(o.queues, func(q *queue) bool { return q.entries.Len() > 0 }) && !o.group.Stopping()
}

// InFlight implements upgrade.Busy.
func (o *operator) InFlight() (records int) {
	for _, q := range o.queues {
		for e := range q.all {
			if e.record != nil {
				records++
			}
		}
	}
	return records
}

// Pass implements service.Member.
func (o *operator) Pass() bool {
	if o.flights == nil || o.group.Stopping() {
		return false
	}
	outcomes := o.flights.take()
	for i := range outcomes {
		o.pullTied(outcomes[i:])
		o.conclude(outcomes[i])
	}
	starting := o.starting
	if o.starting = nil; len(starting) > 0 {
		o.start(starting)
	}
	return len(outcomes)+len(starting) > 0
}

// pullTied moves the outcome that the Explorer chooses to the front.
func (o *operator) pullTied(outcomes []outcome) {
	explorer := o.node.Runtime.Explorer
	if explorer == nil || !o.unordered {
		return
	}
	tied := slices.Clone(outcomes[:min(len(outcomes), schedule.MaxTied)])
	schedule.Pull(explorer, outcomes[:len(tied)], func(i int) string { return o.node.Label() + ": the request for " + tied[i].brief() + " ends first" })
}

// conclude gives an entry its result, or fails the step.
func (o *operator) conclude(out outcome) {
	n, result, err := o.node, out.result, out.err
	if n.Begin(out.queue.subtask.Index, out.record); out.fault != nil {
		o.group.Raise(*out.fault)
	}
	if err != nil && o.fallback != nil {
		if result, err = o.fallback(n.Runtime.Clone(out.record), err); err == nil {
			result = n.Runtime.Clone(result)
		}
	}
	if err != nil {
		n.Runtime.Fail(err)
	}
	n.End()
	out.queue.complete(out.entry, result)
}

// close cancels the requests, and reports one that panics at that.
func (o *operator) close(why flow.Ending) {
	if o.flights == nil || o.flights.ctx == nil {
		return
	}
	o.group.Interrupt(o.flights.cancel)
	if why == flow.Crashed || o.node.Runtime.T.Failed() {
		return
	}
	for _, out := range o.flights.take() {
		if out.fault != nil {
			o.conclude(out)
		}
	}
}
