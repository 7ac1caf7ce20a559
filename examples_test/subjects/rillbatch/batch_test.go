package rillbatch_test

import (
	"errors"
	"testing"
	"time"

	"github.com/destel/rill"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
	. "github.com/streamtest/streamtest/matchers"
)

const ms = time.Millisecond

func batchOf(values ...int) rill.Try[[]int] { return rill.Try[[]int]{Value: values} }

func TestBatchFlushesBySizeAndByTimeout(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[int](h, "in")
	out := harness.Collect(bubble.Pipe(in, func(in <-chan int) <-chan rill.Try[[]int] {
		return rill.Batch(rill.FromChan(in, nil), 3, time.Second)
	}))

	in.Send(1, 2)
	h.Advance(200 * ms)
	in.Send(3, 4) // 3 fills a batch, and 4 starts the next one's timeout
	h.Advance(900 * ms)
	in.Send(5) // which this does not put off
	h.Advance(time.Hour)
	in.Send(6)
	h.Finish()

	NewWithT(t).Expect(out).To(EmitInOrder(
		EmittedAt(clock.At(200*ms), batchOf(1, 2, 3)),
		EmittedAt(clock.At(1200*ms), batchOf(4, 5)),
		EmittedAt(clock.At(time.Hour+1100*ms), batchOf(6)),
	))
}

func TestAnErrorEndsABatch(t *testing.T) {
	bad := errors.New("bad record")
	out := harness.Run(t, []rill.Try[int]{{Value: 1}, {Error: bad}, {Value: 2}},
		func(in harness.Stream[rill.Try[int]]) harness.Stream[rill.Try[[]int]] {
			return bubble.Pipe(in, func(in <-chan rill.Try[int]) <-chan rill.Try[[]int] {
				return rill.Batch(in, 3, time.Second)
			})
		})

	NewWithT(t).Expect(out).To(EmitInOrder(batchOf(1), rill.Try[[]int]{Error: bad}, batchOf(2)))
}
