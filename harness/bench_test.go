package harness_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/workload"
	"github.com/streamtest/streamtest/matchers"
)

func perRecord(b *testing.B, records int, test func(t harness.TB)) {
	b.ReportAllocs()
	for b.Loop() {
		workload.Test(b, test)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(records), "ns/record")
}

func BenchmarkWorkloads(b *testing.B) {
	const records = 1_000_000
	for _, job := range workload.Names() {
		b.Run(job, func(b *testing.B) {
			events := workload.Events(job, records)
			perRecord(b, records, func(t harness.TB) { workload.Run(t, job, events) })
		})
	}
}

func BenchmarkTinyTest(b *testing.B) { perRecord(b, 6, workload.Tiny) }

// BenchmarkExplore compares one schedule of a 20-record test with a plain run.
func BenchmarkExplore(b *testing.B) {
	events := generate(10, func(i int) int { return i % 3 }, ascending)
	test := func(t harness.TB) {
		h := harness.New(t)
		left, right := timed(h), timed(h)
		out := harness.Collect(harness.CoGroup(byID(left), byID(right), window.Tumbling(5*time.Second), sizes))
		left.Send(events...)
		right.Send(events...)
		h.Finish()
		if diff := matchers.Diff([]int{8, 6, 6}, out.Values()); diff != "" {
			t.Fatalf("%s", diff)
		}
	}
	b.Run("plain", func(b *testing.B) { perRecord(b, 20, test) })
	b.Run("1000 schedules", func(b *testing.B) { perRecord(b, 20*1000, func(t harness.TB) { harness.Explore(t, test) }) })
}

// BenchmarkMemory reports the peak heap while ten million records pass through windows.
func BenchmarkMemory(b *testing.B) {
	var peak uint64
	perRecord(b, 10_000_000, func(t harness.TB) {
		in := timed(harness.New(t)).OutOfOrder(100 * ms)
		harness.ForEach(harness.Window(byID(in), window.Tumbling(5*time.Second), size), func(int) {})
		for i := range 10_000_000 {
			if in.Send(event{ID: i / 3, At: int64(i)}); i%100_000 == 0 {
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				peak = max(peak, stats.HeapInuse)
			}
		}
	})
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}

type event struct {
	ID   int
	Name string
	At   int64
}

func ascending(i int) int { return i }

func generate(n int, id, millis func(i int) int) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = event{id(i), "user-" + strconv.Itoa(id(i)), int64(millis(i))}
	}
	return events
}

func timed(h *harness.Harness) *harness.Input[event] {
	return harness.Source[event](h, "in").EventTime(func(e event) time.Time { return time.UnixMilli(e.At) })
}

func byID(in harness.Stream[event]) harness.Keyed[int, event] {
	return harness.KeyBy(in, func(e event) int { return e.ID })
}

func latest(_, b event) event                                { return b }
func size(_ window.Pane[int], all []event, emit func(int))   { emit(len(all)) }
func sizes(_ window.Pane[int], l, r []event, emit func(int)) { emit(len(l) + len(r)) }
func both(l, r event, emit func(int))                        { emit(int(l.At - r.At)) }
func windowsOf(w window.Spec) func(in *harness.Input[event]) {
	return func(in *harness.Input[event]) { harness.Collect(harness.ReduceWindow(byID(in), w, latest)) }
}

// timeouts moves a timer for each record.
func timeouts(kind harness.TimerKind) func(in *harness.Input[event]) {
	type context = harness.Context[int, time.Time, int]
	return func(in *harness.Input[event]) {
		harness.Collect(harness.Process(byID(in), func(c *context, _ event) error {
			old, _ := c.State()
			due := c.Time().Add(10 * time.Second)
			if c.SetState(due); kind == harness.EventTimer {
				c.DeleteEventTimer(old)
				c.SetEventTimer(due)
			} else {
				c.DeleteProcessingTimer(old)
				c.SetProcessingTimer(due)
			}
			return nil
		}, func(c *context, _ harness.Timer) error { c.ClearState(); c.Emit(c.Key()); return nil }))
	}
}

// feature is a pipeline and a way to feed it. By default 700 keys come in time
// order, 64 records a step, and a watermark follows each step.
type feature struct {
	name   string
	build  func(in *harness.Input[event])
	id     func(i int) int
	order  string // "reverse" and "shuffled" send no watermarks, so all state stays to the end
	apart  int    // milliseconds between records, if not 1
	single bool   // one record a step
	each   func(h *harness.Harness, step int)
	end    func(h *harness.Harness)
	opts   []harness.Option
}

func features() []feature {
	tumbling, hot := windowsOf(window.Tumbling(3*time.Second)), func(int) int { return 0 }
	sessions, tick := windowsOf(window.Session(50*ms)), func(h *harness.Harness, _ int) { h.Advance(64 * ms) }
	epoch := []harness.Option{harness.ClockStart(time.UnixMilli(0))}
	return []feature{
		{name: "map and filter", build: func(in *harness.Input[event]) {
			harness.Collect(harness.Filter(harness.Map(in, same), func(e event) bool { return e.ID%2 == 0 }))
		}},
		{name: "integer keys", build: tumbling},
		{name: "string keys", build: func(in *harness.Input[event]) {
			harness.Collect(harness.ReduceWindow(harness.KeyBy(in, func(e event) string { return e.Name }), window.Tumbling(3*time.Second), latest))
		}},
		{name: "struct keys", build: func(in *harness.Input[event]) {
			harness.Collect(harness.ReduceWindow(harness.KeyBy(in, func(e event) item { return item{e.Name, e.ID} }), window.Tumbling(3*time.Second), latest))
		}},
		{name: "a send and a watermark for each", build: tumbling, single: true},
		{name: "out of order", build: func(in *harness.Input[event]) { tumbling(in.OutOfOrder(time.Second)) }},
		{name: "one hot key", build: tumbling, id: hot},
		{name: "all keys new", build: tumbling, id: ascending},
		{name: "all keys new and kept", build: func(in *harness.Input[event]) { harness.Collect(harness.Reduce(byID(in), latest)) }, id: ascending},
		{name: "the same in a Go map", id: ascending, build: func(in *harness.Input[event]) {
			kept := map[int]event{}
			harness.Collect(harness.Map(in, func(e event) event { kept[e.ID] = e; return e }))
		}},
		{name: "reverse order", build: tumbling, order: "reverse"},
		{name: "list windows", build: func(in *harness.Input[event]) {
			harness.Collect(harness.Window(byID(in), window.Tumbling(30*time.Second), size))
		}},
		{name: "count windows", build: windowsOf(window.Count(10))},
		{name: "sliding 50 deep", build: windowsOf(window.Sliding(250*time.Second, 5*time.Second))},
		{name: "growing sessions", build: windowsOf(window.Session(time.Second))},
		{name: "sessions of one key", build: sessions, id: hot, apart: 100, order: "reverse"},
		{name: "shuffled sessions of one key", build: sessions, id: hot, apart: 40, order: "shuffled"},
		{name: "event timers moved", build: timeouts(harness.EventTimer)},
		{name: "processing timers moved", build: timeouts(harness.ProcessingTimer), each: tick, opts: epoch},
		{name: "shuffled timers", build: timeouts(harness.EventTimer), id: ascending, order: "shuffled"},
		{name: "window join", build: func(in *harness.Input[event]) {
			harness.Collect(harness.Join(byID(in), byID(in), window.Tumbling(time.Second), func(_ window.Pane[int], l, r event, emit func(int)) { both(l, r, emit) }))
		}},
		{name: "interval join", build: func(in *harness.Input[event]) {
			harness.Collect(harness.IntervalJoin(byID(in), byID(in), window.Between(-time.Second, 0), both))
		}},
		{name: "time to live", id: func(i int) int { return i / 2 }, each: tick, build: func(in *harness.Input[event]) {
			harness.Collect(harness.Process(byID(in), func(c *harness.Context[int, bool, event], e event) error {
				if _, seen := c.State(); !seen {
					c.SetState(true)
					c.Emit(e)
				}
				return nil
			}, nil).TimeToLive(time.Second))
		}},
		{name: "batch mode", build: tumbling, opts: []harness.Option{harness.Batch()}},
		{name: "1000 partitions with timeouts", build: func(in *harness.Input[event]) {
			tumbling(in.Partitions(1000).OutOfOrder(time.Second).IdleAfter(time.Minute))
		}},
		{name: "100 partitions", build: func(in *harness.Input[event]) { tumbling(in.Partitions(100).OutOfOrder(time.Second)) }},
		{name: "parallelism 8", build: tumbling, opts: []harness.Option{harness.Parallelism(8)}},
		{name: "checkpoints", build: tumbling, each: func(h *harness.Harness, step int) {
			if step%100 == 0 {
				h.Checkpoint()
			} else if step%1000 == 1 {
				h.Crash()
			}
		}},
		{name: "explain open windows", build: tumbling, id: ascending, order: "reverse", end: func(h *harness.Harness) { _ = h.Explain() }},
	}
}

func (f feature) events(n int) []event {
	if f.id == nil {
		f.id = func(i int) int { return i * 31 % 700 }
	}
	events := generate(n, f.id, func(i int) int { return i * max(f.apart, 1) })
	switch f.order {
	case "reverse":
		slices.Reverse(events)
	case "shuffled":
		rand.New(rand.NewPCG(1, 1)).Shuffle(n, func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	return events
}

func (f feature) run(t harness.TB, events []event) {
	h := harness.New(t, f.opts...)
	in := timed(h)
	f.build(in)
	size := 64
	if f.single {
		size = 1
	}
	for step := 0; step*size < len(events); step++ {
		batch := events[step*size : min((step+1)*size, len(events))]
		if in.Send(batch...); f.order == "" {
			in.Watermark(time.UnixMilli(batch[len(batch)-1].At - 20))
		}
		if f.each != nil {
			f.each(h, step)
		}
	}
	if f.end == nil {
		f.end = (*harness.Harness).Finish
	}
	f.end(h)
}

func BenchmarkFeatures(b *testing.B) {
	for _, f := range slices.Concat(features(), stateFeatures()) {
		for _, n := range []int{10, 10_000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", f.name, n), func(b *testing.B) {
				events := f.events(n)
				perRecord(b, n, func(t harness.TB) { f.run(t, events) })
			})
		}
	}
}
