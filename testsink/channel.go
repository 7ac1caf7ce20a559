package testsink

import (
	"context"
	"fmt"
)

// FromChan returns a new sink that a goroutine fills from c, until c is closed
// or ctx ends. Call [Sink.Wait] before reading it. To know that nothing more
// is to come, use [Sink.Drain] instead.
func FromChan[T any](ctx context.Context, c <-chan T) *Sink[T] {
	s := New[T]()
	go s.Drain(ctx, c) //nolint:errcheck // The end of ctx is how the caller stops it.
	return s
}

// Drain adds what it receives from c, and returns nil once c is closed and
// empty. If ctx ends first, it adds what c had buffered and returns an error
// that wraps the cause.
func (s *Sink[T]) Drain(ctx context.Context, c <-chan T) error {
	for ctx.Err() == nil {
		select {
		case v, open := <-c:
			if !open {
				return nil
			}
			s.Add(v)
		case <-ctx.Done():
		}
	}
	// One receive more than is buffered sees a close, and the bound keeps a
	// busy sender from holding Drain here.
	for range len(c) + 1 {
		select {
		case v, open := <-c:
			if !open {
				return nil
			}
			s.Add(v)
		default:
		}
	}
	return fmt.Errorf("testsink: Drain: the channel is still open, and the sink holds %d: %w", s.Len(), context.Cause(ctx))
}
