package async

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/streamtest/streamtest/harness/internal/service"
)

// outcome is how an entry's request ended.
type outcome struct {
	*entry
	result any
	err    error
	fault  *service.Fault
}

// flights is what the requests between two restarts share with the test's goroutine.
type flights struct {
	ctx    context.Context // made in the bubble, with the first request
	cancel func()

	mu       sync.Mutex
	outcomes []outcome
}

func (f *flights) put(out outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outcomes = append(f.outcomes, out)
}

// take returns the new outcomes. They are of one instant, so their records' order of
// arrival orders them, and not Go's scheduler.
func (f *flights) take() []outcome {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := f.outcomes
	f.outcomes = nil
	slices.SortStableFunc(all, func(a, b outcome) int { return a.arrival - b.arrival })
	return all
}

// start gives each entry's request a goroutine, and a copy of the record.
func (o *operator) start(entries []*entry) {
	f, rt := o.flights, o.node.Runtime
	records := make([]any, len(entries))
	for i, e := range entries {
		records[i], e.since = rt.Clone(e.record), rt.Time()
	}
	o.group.Inside(func() {
		if f.ctx == nil {
			f.ctx, f.cancel = o.group.Context()
		}
		for i, e := range entries {
			o.group.Go(func() {
				// The timeout starts after this, so that Explore never causes one.
				o.group.Linger(f.ctx, o.node, &service.Effect{Kind: "request", Describe: func() string { return "makes the request for " + e.brief() }})
				o.request(f, e, records[i])
			}, func(fault *service.Fault) {
				if fault != nil {
					f.put(outcome{entry: e, fault: fault})
				}
			})
		}
	})
}

// request runs in the bubble. A timeout ends it even if the user's function ignores its context.
func (o *operator) request(f *flights, e *entry, record any) {
	if f.ctx.Err() != nil {
		return
	}
	ctx, inTime := f.ctx, func() bool { return true }
	if o.timeout > 0 {
		var cancel func()
		deadline := time.Now().Add(o.timeout)
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
		stop := context.AfterFunc(ctx, func() {
			f.put(outcome{entry: e, err: timeoutError(o.timeout)})
			o.group.Wake()
		})
		// At the deadline itself Go could run either first, so the timeout always wins.
		inTime = func() bool { return time.Now().Before(deadline) && stop() }
		defer inTime()
	}
	result, err := o.call(ctx, record)
	if !inTime() {
		return
	}
	out := outcome{entry: e, err: err}
	if err == nil {
		out.result = reflect.New(o.out.Stream().Type()).Interface()
		out.err = o.node.Runtime.Copier.Record(out.result, result)
	}
	f.put(out)
}

type timeoutError time.Duration

func (t timeoutError) Error() string {
	return fmt.Sprintf("the request timed out after %v", time.Duration(t))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }
