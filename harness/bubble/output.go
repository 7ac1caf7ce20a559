package bubble

import (
	"context"
	"reflect"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/service"
)

// Outlet is a service's output, and a [harness.Stream] of what is written to it. Each
// record carries the time at which that was. The methods of Output make it misbehave.
type Outlet[U any] struct {
	*stream[U]
	*Output
}

type stream[U any] = flow.Typed[U]

// Out gives a service an output. It stands for the world outside, so what has been written
// stays written when an instance is killed.
func Out[U any](s *Service, name string) Outlet[U] {
	o := s.core.AddOutput(name, reflect.TypeFor[U]())
	s.core.Node.Test().Helper()
	s.core.Node.Refuse()
	return Outlet[U]{(*stream[U])(o.Outlet.Stream()), &Output{s.core.Node.Runtime, o}}
}

// Chan returns the instance's channel, which has no buffer and may be closed or left open.
// A record is written once it is received. It is then no longer the sender's, and changing
// it fails the test. A sender cannot hear of an error, so Explore fails no send.
func (o Outlet[U]) Chan(p *Instance) chan<- U { return chanOf[U](o.core, p.core) }

// Writer returns the instance's write function. It returns once v is written, or with an
// error if v is not: the context's, a fault, or [ErrKilled]. It takes a copy of v, so the
// caller may reuse its buffer. Any goroutine may call it.
func (o Outlet[U]) Writer(p *Instance) func(ctx context.Context, v U) error {
	return writerOf[U](o.core, p.core)
}

func chanOf[U any](o *service.Output, p *service.Instance) chan U {
	return o.Chan(p, func() (any, service.Receiver) {
		c := make(chan U)
		return c, receiver(c)
	}).(chan U)
}

func receiver[U any](c <-chan U) service.Receiver {
	var room []U
	return func(wake <-chan struct{}) (record any, open bool) {
		var v U
		if wake == nil {
			v, open = <-c
			return keep(&room, v), open
		}
		select {
		case v, open = <-c: // a select of one case is much the faster
		default:
			select {
			case v, open = <-c:
			case <-wake:
				return nil, true
			}
		}
		return keep(&room, v), open
	}
}

func writerOf[U any](o *service.Output, p *service.Instance) func(context.Context, U) error {
	return func(ctx context.Context, v U) error { return o.Write(ctx, p, &v) }
}

// Output makes what a stage or service writes to misbehave. Its methods may be called before
// the pipeline starts or between steps, and what they set outlasts a Crash.
type Output struct {
	rt   *flow.Runtime
	core *service.Output
}

// OutputOf returns the output whose records s carries.
func OutputOf[U any](s harness.Stream[U]) *Output {
	rt := flow.StreamOf(s).Runtime()
	o := service.OutputOf(flow.StreamOf(s))
	if o == nil {
		rt.T.Helper()
		rt.T.Fatalf("harness: bubble.OutputOf: the stream is not a stage's or a service's; pass what Stage, Consumer, Pipe, Push, Seq or Out returned")
	}
	return &Output{rt, o}
}

// Pause stops taking the output, so its next send, emit or write blocks.
// Finish fails the test if that keeps the code from ending.
func (o *Output) Pause() {
	o.rt.T.Helper()
	report(o.rt, o.core.Pause("Pause", true))
}

// Resume ends a pause. Records that were held up carry the present time.
func (o *Output) Resume() {
	o.rt.T.Helper()
	report(o.rt, o.core.Pause("Resume", false))
}

// Slow has each write take d of virtual time, one after another; 0 undoes that.
// A record carries the time at which its write ended. emit and write block until
// then; on a channel it is the next send that does.
func (o *Output) Slow(d time.Duration) {
	o.rt.T.Helper()
	report(o.rt, o.core.Slow(d))
}

// FailWrite has the nth write from now, where 1 is the next, fail with err and lose
// its record. A write function returns the error. A channel or emit has no way to, so the
// pipeline fails with it, which [harness.Harness.Try] returns. If that write never comes,
// the test fails.
func (o *Output) FailWrite(n int, err error) {
	o.rt.T.Helper()
	report(o.rt, o.core.FailWrite(n, err))
}
