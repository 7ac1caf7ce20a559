package stage

import "time"

// input is the records that wait for one life to take them.
type input[T any] struct {
	*life
	queue []T
	taken int // since the test's goroutine last looked
	last  *T  // the latest of all those taken
	held  T
}

// offer sends the queue on c, which has no buffer, so a record counts as taken
// only when the stage has it. It runs on its own goroutine in the bubble.
func (in *input[T]) offer(c chan<- T, took func()) {
	mu := &in.group.mu
	for {
		var next T
		var to chan<- T
		mu.Lock()
		if len(in.queue) > 0 && !in.halted {
			next, to = in.queue[0], c
		}
		closing := in.closing
		mu.Unlock()
		if to == nil && closing {
			close(c)
			return
		}
		select {
		case <-in.fed:
		case to <- next:
			mu.Lock()
			in.pop()
			took()
			mu.Unlock()
		}
	}
}

func (in *input[T]) pop() {
	in.held, in.last, in.workedAt = in.queue[0], &in.held, time.Now()
	in.taken++
	in.took++
	clear(in.queue[:1])
	if len(in.queue) == 1 {
		in.queue = in.queue[:0] // keeps the room for the next
	} else {
		in.queue = in.queue[1:]
	}
	in.group.bubble.Progress()
}
