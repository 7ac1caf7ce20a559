package harness_test

import (
	"errors"
	"io"
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/spy"
	. "github.com/streamtest/streamtest/matchers"
)

type scene struct {
	t  *spy.T
	h  *harness.Harness
	in *harness.Input[item]
}

func (s scene) window(w window.Spec) { s.t.Helper(); harness.ReduceWindow(byKey(s.in), w, sum) }

// rearm has each record set a timer that sets itself again after step.
func (s scene) rearm(kind harness.TimerKind, step time.Duration) {
	set := func(c *counter, t time.Time) {
		if kind == harness.EventTimer {
			c.SetEventTimer(t)
		} else {
			c.SetProcessingTimer(t)
		}
	}
	harness.Process(byKey(s.in), func(c *counter, _ item) error { set(c, at(1)); return nil },
		func(c *counter, t harness.Timer) error { set(c, t.At.Add(step)); return nil })
	s.in.Send(item{"a", 1})
}

func TestMistakesFailAtTheUsersLine(t *testing.T) {
	t.Parallel()
	one, tens := item{"a", 1}, window.Tumbling(10*ms)
	noGap, empty := window.SessionBy(func(item) time.Duration { return 0 }), window.Between(0, 0).ExcludeUpper()
	other := func(s scene) *harness.Input[item] { return harness.Source[item](harness.New(s.t), "other") }
	state := func(s scene, f func(c *counter)) {
		harness.Process(byKey(s.in), func(c *counter, _ item) error { f(c); return nil }, nil)
	}
	for _, c := range []struct {
		line, want string
		do         func(s scene)
	}{
		{here(), `key "a", on record item{Key: "a", N: 1}: the record has no event time; set the input's EventTime`, func(s scene) { s.window(tens); s.in.Send(one) }},
		{here(), "no event time", func(s scene) { s.in.OutOfOrder(0).Send(one) }},
		{here(), "no event time", func(s scene) { state(s, func(c *counter) { c.SetEventTimer(c.Time().Add(time.Hour)) }); s.in.Send(one) }},
		{here(), "the end of time", func(s scene) { s.window(tens); s.in.SendAt(clock.End(), one) }},
		{here(), `input "in" is already at 10ms, and a watermark cannot fall to 8ms`, func(s scene) { s.in.Watermark(at(10)); s.in.Watermark(at(8)) }},
		{here(), "already at 9ms", func(s scene) { s.in.OutOfOrder(0).SendAt(at(10), one); s.in.Watermark(at(8)) }},
		{here(), "the zero time.Time", func(s scene) { s.in.Watermark(time.Time{}) }},
		{here(), "no step may follow Finish", func(s scene) { s.h.Finish(); s.in.Send(one) }},
		{here(), "no step may follow Finish", func(s scene) { s.h.Finish(); s.h.Advance(ms) }},
		{here(), "no step may follow Cancel", func(s scene) { s.h.Cancel(); s.h.Finish() }},
		{here(), `input "in" is closed`, func(s scene) { s.in.Close(); s.in.Idle() }},
		{here(), "use Source", func(s scene) { harness.Elements(s.h, 1).Send(2) }},
		{here(), "cannot go back", func(s scene) { s.h.Advance(-ms) }},
		{here(), "292 years", func(s scene) { s.h.Advance(time.Hour); s.h.Advance(math.MaxInt64) }},
		{here(), "two harnesses", func(s scene) { harness.Union(s.in, other(s)) }},
		{here(), "two harnesses", func(s scene) { harness.CoProcess(byKey(s.in), byKey(other(s)), count, count, nil) }},
		{here(), "already started", func(s scene) { s.in.Send(one); harness.Map(s.in, same) }},
		{here(), "already started", func(s scene) { harness.Collect(s.in).Len(); harness.Source[int](s.h, "late") }},
		{here(), "already started", func(s scene) { s.in.Send(one); s.in.OutOfOrder(0) }},
		{here(), "already started", func(s scene) { s.in.Send(one); s.window(tens) }},
		{here(), "not equal to itself", func(s scene) { harness.Reduce(harness.KeyBy(s.in, nan), sum); s.in.Send(one) }},
		{here(), "f is nil", func(s scene) { harness.Map[item, int](s.in, nil) }},
		{here(), "the key function is nil", func(s scene) { harness.KeyBy[int, item](s.in, nil) }},
		{here(), "size is 0s", func(s scene) { s.window(window.Tumbling(0)) }},
		{here(), "whole milliseconds", func(s scene) { s.window(window.Session(5)) }},
		{here(), "the limit is 10000", func(s scene) { s.window(window.Sliding(time.Hour, ms)) }},
		{here(), "slide is -1ms", func(s scene) { s.window(window.Sliding(ms, -ms)) }},
		{here(), "offset is 10ms", func(s scene) { s.window(tens.Offset(10 * ms)) }},
		{here(), "lateness is -1ms", func(s scene) { s.window(tens.AllowedLateness(-ms)) }},
		{here(), "only event-time windows", func(s scene) { s.window(tens.ProcessingTime().AllowedLateness(ms)) }},
		{here(), "count is 0", func(s scene) { s.window(window.Count(0).Trigger(window.AtEnd())) }},
		{here(), "Spec is empty", func(s scene) { s.window(window.Spec{}) }},
		{here(), "takes int, but the records are", func(s scene) { s.window(window.SessionBy(func(int) time.Duration { return ms })) }},
		{here(), "gap is 0s", func(s scene) { s.window(noGap); s.in.SendAt(at(1), one) }},
		{here(), "lower bound first", func(s scene) { harness.IntervalJoin(byKey(s.in), byKey(s.in), empty, pair) }},
		{here(), "would never return", func(s scene) { state(s, func(*counter) { s.h.Clock().Sleep(ms) }); s.in.Send(one) }},
		{here(), "bound is -1ms", func(s scene) { s.in.OutOfOrder(-ms) }},
		{here(), "no partition 2", func(s scene) { s.in.Partitions(2).Partition(2) }},
		{here(), "time to live is 0s", func(s scene) { harness.Process(byKey(s.in), count, nil).TimeToLive(0) }},
		{here(), "Parallelism(0)", func(s scene) { harness.New(s.t, harness.Parallelism(0)) }},
		{here(), "no checkpoint", func(s scene) { s.h.Crash() }},
		{here(), "only Parallelism", func(s scene) { s.h.Checkpoint(); s.h.Crash(harness.Batch()) }},
		{here(), "harness.Transcribe()", func(s scene) { s.h.Transcript() }},
		{here(), "Send was called during another step", func(s scene) { harness.ForEach(s.in, func(v item) { s.in.Send(v) }); s.in.Send(one) }},
		{here(), "the final watermark makes every", func(s scene) { s.rearm(harness.EventTimer, time.Second); s.h.Finish() }},
		{here(), "without time passing 1ms", func(s scene) { s.rearm(harness.EventTimer, 0); s.in.Watermark(at(5)) }},
		{here(), "without time passing 1ms", func(s scene) { s.rearm(harness.ProcessingTimer, -ms); s.h.Advance(time.Second) }},
		{here(), "no event time", func(s scene) { s.window(tens); _ = s.h.Try(func() { s.in.Send(one) }) }},
		{here(), "no event time", func(s scene) { harness.Run(s.t, []item{one}, tumble) }},
	} {
		t.Run(c.want, func(t *testing.T) {
			g := NewWithT(t)
			got := spy.Run(func(t *spy.T) {
				h := harness.New(t)
				c.do(scene{t, h, harness.Source[item](h, "in")})
			})
			g.Expect(got.Failures).To(HaveExactElements(ContainSubstring(c.want)))
			g.Expect(got.Lines).To(HaveExactElements(c.line))
		})
	}
}

func nan(item) float64 { return math.NaN() }

func pair(l, r item, emit func(item)) { emit(sum(l, r)) }

func tumble(in harness.Stream[item]) harness.Stream[item] {
	return harness.ReduceWindow(byKey(in), window.Tumbling(10*ms), sum)
}

func TestAPipelineWithoutAStepFailsUnlessSkipped(t *testing.T) {
	g := NewWithT(t)
	var line string
	idle := func(t *spy.T) {
		var h *harness.Harness
		h, line = harness.New(t), here()
		NewWithT(t).Expect(harness.Collect(harness.Source[int](h, "in"))).To(EmitNothing())
	}
	g.Expect(spy.Run(idle).Failure()).To(ContainSubstring("the pipeline made at " + line + " got no step"))
	g.Expect(spy.Run(func(t *spy.T) { idle(t); t.Skip = true }).Failures).To(BeEmpty())
	g.Expect(spy.Run(func(t *spy.T) { harness.Collect(harness.Elements(harness.New(t), 1)) }).Failure()).To(ContainSubstring("got no step"))
}

func TestAFailingFunctionIsNamedWithItsKeyAndRecord(t *testing.T) {
	t.Parallel()
	fail := func(*counter, item) error { return io.ErrClosedPipe }
	for want, build := range map[string]func(in harness.Stream[item], name harness.OperatorOption){
		`process "op", key "a", on record item{Key: "a", N: 1}: io: read/write on closed pipe`: func(in harness.Stream[item], name harness.OperatorOption) {
			harness.Process(byKey(harness.Map(in, same)), fail, nil, name)
		},
		`process "op", key "a", on the event-time timer at 3ms: panic: io:`: func(in harness.Stream[item], name harness.OperatorOption) {
			harness.Process(byKey(in), func(c *counter, _ item) error { c.SetEventTimer(at(3)); return nil },
				func(*counter, harness.Timer) error { panic(io.ErrClosedPipe) }, name)
		},
		`map "op", on record item{Key: "a", N: 1}: io:`: func(in harness.Stream[item], name harness.OperatorOption) {
			harness.MapErr(in, func(item) (int, error) { return 0, io.ErrClosedPipe }, name)
		},
		`reduce "op", on record item{Key: "a", N: 1}: panic:`: func(in harness.Stream[item], name harness.OperatorOption) {
			harness.Reduce(harness.KeyBy(in, func(item) int { panic(io.ErrClosedPipe) }), sum, name)
		},
		`map "op", on record 7: io:`: func(in harness.Stream[item], name harness.OperatorOption) {
			swallowing := harness.FlatMap(in, func(_ item, emit func(int)) {
				defer func() { _ = recover() }()
				emit(7)
			})
			harness.MapErr(swallowing, func(int) (int, error) { return 0, io.ErrClosedPipe }, name)
		},
	} {
		g := NewWithT(t)
		run := func(t harness.TB, around func(h *harness.Harness, steps func())) {
			h := harness.New(t)
			in := harness.Source[item](h, "in")
			build(in, harness.Name("op"))
			around(h, func() { in.SendAt(at(1), item{"a", 1}); h.Finish() })
		}
		g.Expect(spy.Run(func(t *spy.T) { run(t, func(_ *harness.Harness, steps func()) { steps() }) }).Failure()).To(ContainSubstring(want))
		run(t, func(h *harness.Harness, steps func()) {
			g.Expect(h.Try(steps)).To(And(MatchError(io.ErrClosedPipe), MatchError(ContainSubstring(want))))
		})
	}
}

func TestAPanicCannotBeRecoveredUpstream(t *testing.T) {
	err := harness.Execute(func(h *harness.Harness) {
		harness.Map(harness.FlatMap(harness.Elements(h, 0), func(n int, emit func(int)) {
			defer func() { _ = recover() }()
			emit(n)
		}), func(n int) int { return 1 / n }, harness.Name("divide"))
	})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`map "divide", on record 0: it panicked`)))
}

func TestAPanicShowsWhereItHappened(t *testing.T) {
	var line string
	err := harness.Execute(func(h *harness.Harness) {
		harness.ForEach(harness.Elements(h, 0), func(n int) { line = here(); _ = 1 / n })
	})
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("divide by zero"), ContainSubstring("("+line+")"))))
}

func TestAfterTryOnlyReadsCrashAndCancelAreAllowed(t *testing.T) {
	g := NewWithT(t)
	got := spy.Run(func(t *spy.T) {
		h := harness.New(t)
		in := harness.Source[int](h, "in")
		out := harness.Collect(harness.Map(in, func(n int) int { return 6 / n }))
		reached := false
		g.Expect(h.Try(func() { in.Send(3, 0, 2); reached = true })).To(HaveOccurred())
		g.Expect(reached).To(BeFalse())
		g.Expect(out).To(EmitInOrder(2))
		in.Send(1)
	})
	g.Expect(got.Failure()).To(ContainSubstring("only reads, Crash and Cancel"))
}

func TestEmitAndContextWorkOnlyDuringTheCall(t *testing.T) {
	g := NewWithT(t)
	g.Expect(spy.Run(func(t *spy.T) {
		var kept func(int)
		harness.Run(t, []int{1}, func(in harness.Stream[int]) harness.Stream[int] {
			return harness.FlatMap(in, func(_ int, emit func(int)) { kept = emit })
		})
		kept(2)
	}).Failure()).To(ContainSubstring("emit was used after"))
	g.Expect(spy.Run(func(t *spy.T) {
		var kept *counter
		harness.Run(t, []item{{}}, func(in harness.Stream[item]) harness.Stream[item] {
			return harness.Process(byKey(in), func(c *counter, _ item) error { kept = c; return nil }, nil)
		})
		kept.SetState(1)
	}).Failure()).To(ContainSubstring("the Context was used after"))
}

func TestFatalInAFunctionEndsTheTestCleanly(t *testing.T) {
	got := spy.Run(func(t *spy.T) {
		h := harness.New(t)
		harness.ForEach(harness.Elements(h, 1), func(int) { t.Fatalf("mine") })
		h.Finish()
	})
	NewWithT(t).Expect(got.Failures).To(HaveExactElements("mine"))
}

func TestExecuteReturnsWhatWouldFailATest(t *testing.T) {
	g := NewWithT(t)
	boom, line := errors.New("boom"), ""
	g.Expect(harness.Execute(func(h *harness.Harness) {
		harness.MapErr(harness.Elements(h, 1), func(int) (int, error) { return 0, boom })
	})).To(MatchError(boom))
	err := harness.Execute(func(h *harness.Harness) { line = here(); h.Advance(-1); t.Error("the body went on") })
	g.Expect(err).To(MatchError(HavePrefix(line + ": harness: Advance")))
	g.Expect(harness.Execute(func(h *harness.Harness) { harness.Print(harness.Source[int](h, "in")) })).To(MatchError(ContainSubstring("no step")))
}

// blindToErrors is a test that, as rapid's, does not look for an Errorf after its cleanups.
type blindToErrors struct{ *spy.T }

func (blindToErrors) Errorf(string, ...any) {}

func TestAFailureAtTheEndReachesATestThatOnlyHearsFatalf(t *testing.T) {
	failure := spy.Run(func(t *spy.T) { harness.Source[int](harness.New(blindToErrors{t}), "in") }).Failure()
	NewWithT(t).Expect(failure).To(ContainSubstring("got no step"))
}

func TestAFunctionThatReadsItsOwnOperatorIsStillBlamed(t *testing.T) {
	h := harness.New(t)
	in := harness.Source[item](h, "in")
	var p *harness.Processed[string, int, item]
	p = harness.Process(byKey(in), func(*counter, item) error {
		p.State("b")
		return errors.New("boom")
	}, nil, harness.Name("nosy"))
	err := h.Try(func() { in.Send(item{"a", 1}) })
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`process "nosy", key "a", on record`)))
}
