// Package workload is the four jobs and the tiny test by which streamtest's
// speed is compared with its peers'. docs/performance.md describes them.
package workload

import (
	"strconv"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/testsink"
)

// Event is the record of every job. At is in milliseconds since 1970.
type Event struct {
	Key        string
	Amount, At int64
}

// Names lists the jobs.
func Names() []string { return []string{"flatmap", "keyed", "window", "cogroup"} }

// Events returns what each input of a job sends, for n records in all.
func Events(job string, n int) []Event {
	if job == "cogroup" {
		n /= 2
	}
	keys := make([]string, 1000)
	for i := range keys {
		keys[i] = "key-" + strconv.Itoa(i)
	}
	events := make([]Event, n)
	for i := range events {
		at := int64(i)
		events[i] = Event{keys[at*7919%1000], at % 100, at}
	}
	return events
}

// Run runs a job to its end, with a watermark 100ms behind after every 100 events.
func Run(t harness.TB, job string, events []Event) *testsink.Sink[Event] {
	h := harness.New(t)
	input := func(name string) *harness.Input[Event] {
		return harness.Source[Event](h, name).EventTime(timeOf)
	}
	inputs := []*harness.Input[Event]{input("left")}
	var results harness.Stream[Event]
	switch windows := window.Tumbling(5 * time.Second); job {
	case "flatmap":
		results = harness.FlatMap(inputs[0], func(e Event, emit func(Event)) {
			emit(e)
			emit(Event{e.Key, -e.Amount, e.At})
		})
	case "keyed":
		results = harness.Reduce(harness.KeyBy(inputs[0], key), add)
	case "window":
		results = harness.ReduceWindow(harness.KeyBy(inputs[0], key), windows, add)
	default:
		inputs = append(inputs, input("right"))
		results = harness.CoGroup(harness.KeyBy(inputs[0], key), harness.KeyBy(inputs[1], key), windows, totals)
	}
	out := harness.Collect(results)
	for from := 0; from < len(events); from += 100 {
		batch := events[from:min(from+100, len(events))]
		for _, in := range inputs {
			in.Send(batch...)
		}
		for i := 0; i < len(inputs) && len(batch) == 100; i++ {
			inputs[i].Watermark(time.UnixMilli(batch[99].At - 100))
		}
	}
	h.Finish()
	return out
}

func timeOf(e Event) time.Time { return time.UnixMilli(e.At) }

func key(e Event) string { return e.Key }

func add(a, b Event) Event { return Event{a.Key, a.Amount + b.Amount, b.At} }

// totals emits the left sum as Amount and the right one as At.
func totals(p window.Pane[string], left, right []Event, emit func(Event)) {
	sums := Event{Key: p.Key}
	for _, e := range left {
		sums.Amount += e.Amount
	}
	for _, e := range right {
		sums.At += e.Amount
	}
	emit(sums)
}
