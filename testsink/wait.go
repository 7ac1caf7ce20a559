package testsink

import (
	"context"
	"fmt"

	"github.com/streamtest/streamtest/internal/link"
)

// Wait blocks until the sink holds at least n records, not counting those
// taken. If ctx ends first, the error wraps its cause and says how many came
// and, for a harness's sink, what is holding the rest back.
//
// Wait moves no clock. Inside a testing/synctest bubble it blocks durably, and
// meanwhile the sink must be written to only from that bubble.
func (s *sink) Wait(ctx context.Context, n int) error {
	test(s).Helper()
	log := synced(s)
	for {
		ended := ctx.Err() != nil
		size := log.Len()
		if size >= n {
			return nil
		}
		if ended {
			err := fmt.Errorf("testsink: Wait(%d): the sink holds only %d: %w", n, size, context.Cause(ctx))
			if source := link.Of(s); source != nil {
				if why := source.Why(); why != "" {
					return &waitError{err, why, source}
				}
			}
			return err
		}
		log.Await(n, ctx.Done())
	}
}

// waitError adds a harness's explanation, as it stood when the wait ended.
type waitError struct {
	err    error
	why    string
	source link.Source
}

// Error marks the explanation as shown only now, since a test may expect the
// timeout and fail later for a reason that still needs it.
func (e *waitError) Error() string {
	e.source.Reported()
	return e.err.Error() + "\nwhy: " + e.why
}

func (e *waitError) Unwrap() error { return e.err }
