package bubble_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/bubble"
)

func TestDoBuildsAndPokesAFake(t *testing.T) {
	h := harness.New(t)
	var fake chan int
	bubble.Do(h, func() { fake = make(chan int) })
	out := harness.Collect(bubble.Pipe(harness.Elements[int](h), func(<-chan int) <-chan int { return fake }))
	h.Advance(time.Second)
	bubble.Do(h, func() { fake <- 1 })
	expect(t, out, "1@1s")
	bubble.Do(h, func() { close(fake) })
	h.Finish()

	open := true
	if bubble.Do(h, func() { _, open = <-fake }); open {
		t.Error("Do did not run after Finish")
	}
}

func TestOneStageWakesAnotherThroughAFake(t *testing.T) {
	h := harness.New(t)
	var topic chan int
	bubble.Do(h, func() { topic = make(chan int) })
	out := harness.Collect(bubble.Pipe(harness.Elements[int](h), func(<-chan int) <-chan int { return topic }))
	in := harness.Source[int](h, "in")
	bubble.Push(in, func(func(int)) (func(int), func()) {
		return func(v int) { topic <- v }, func() { close(topic) }
	})
	in.Send(1, 2)
	expect(t, out, "1@0s 2@0s")
	h.Finish()
}

func TestCleanupsRunInsideAfterTheStages(t *testing.T) {
	var log []string
	err := harness.Execute(func(h *harness.Harness) {
		bubble.Cleanup(h, func() { log = append(log, "outer") })
		bubble.Do(h, func() {
			quit := make(chan bool)
			go func() { <-quit }()
			bubble.Cleanup(h, func() {
				time.Sleep(time.Minute)
				close(quit)
				log = append(log, "fake")
			})
		})
		bubble.Push(harness.Elements(h, 1), func(emit func(int)) (func(int), func()) {
			return emit, func() { log = append(log, "stage") }
		})
	})
	if want := []string{"stage", "fake", "outer"}; err != nil || !slices.Equal(log, want) {
		t.Errorf("got %v and %v, want %v", log, err, want)
	}
}

func TestFailuresOfDoAndCleanup(t *testing.T) {
	var line string
	contains(t, failure(t, func(t harness.TB) {
		bubble.Do(harness.New(t), func() {
			line = nextLine()
			time.Sleep(time.Second)
		})
	}), "harness: bubble.Do: the function has not returned", "sleep in ", line, "start a goroutine")
	contains(t, failure(t, func(t harness.TB) {
		bubble.Do(harness.New(t), func() { go func() { select {} }() })
	}), "1 goroutine leaked", "bubble.Cleanup")
	contains(t, failure(t, func(t harness.TB) {
		bubble.Cleanup(harness.New(t), func() { panic("in cleanup") })
	}), "panic: in cleanup")

	h := harness.New(t)
	if err := h.Try(func() { bubble.Do(h, func() { panic(errBoom) }) }); !errors.Is(err, errBoom) {
		t.Errorf("got %v", err)
	}
}

func TestExplainSaysThatAStageGaveNothing(t *testing.T) {
	h, in, _ := start(t, batches(10, time.Second))
	in.Send(1, 2)
	want := "stage \"subject\" took 2 records and gave none\n  the clock is at 0s: Advance fires its timers, and Finish closes its input"
	if got := h.Explain(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if h.Advance(time.Second); h.Explain() != "" {
		t.Errorf("after the flush it says %q", h.Explain())
	}
}
