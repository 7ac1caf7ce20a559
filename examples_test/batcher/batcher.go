// Package batcher is goroutine code as a program would have it. It knows nothing
// of the harness that tests it.
package batcher

import (
	"context"
	"time"
)

// Run sends each second's lines as one batch, even if there were none, and the
// rest when in closes.
func Run(ctx context.Context, in <-chan string, out chan<- []string) error {
	for batch, tick := []string(nil), time.Tick(time.Second); ; {
		select {
		case line, open := <-in:
			if !open {
				out <- batch
				return nil
			}
			batch = append(batch, line)
		case <-tick:
			out <- batch
			batch = nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
