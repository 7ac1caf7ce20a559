package harness_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/spy"
	. "github.com/streamtest/streamtest/matchers"
)

func TestExplanations(t *testing.T) {
	one, tens := item{"a", 1}, window.Tumbling(10*ms)
	var pages harness.Transcript
	page := func(title string, h *harness.Harness) {
		pages = append(pages, "# "+title)
		pages = append(pages, strings.Split(h.Explain(), "\n")...)
	}
	windows := func(title string, w window.Spec, then func(*harness.Harness, *harness.Input[item])) {
		h, in, _ := summed(t, w)
		in.SendAt(at(1), one)
		then(h, in)
		page(title, h)
	}
	finish := func(h *harness.Harness, _ *harness.Input[item]) { h.Finish() }
	windows("the clock does not fire a window", tens, func(h *harness.Harness, _ *harness.Input[item]) { h.Advance(time.Hour) })
	windows("many windows", tens, func(_ *harness.Harness, in *harness.Input[item]) {
		for n := 1000; n > 0; n -= 10 {
			in.SendAt(at(n), item{"b", 1}, item{"b", 1})
		}
		in.Watermark(at(8))
	})
	windows("late records", tens, func(_ *harness.Harness, in *harness.Input[item]) {
		in.Watermark(at(30))
		in.SendAt(at(2), one, one, one, one, one, one, one)
	})
	windows("cancelled", tens, func(h *harness.Harness, _ *harness.Input[item]) { h.Cancel() })
	windows("a processing-time window at Finish", tens.ProcessingTime(), finish)
	windows("a count window", window.Count(3), finish)
	windows("a count trigger", tens.Trigger(window.AfterCount(2)), finish)
	windows("a global window", window.Global(), finish)

	h := harness.New(t)
	left, right := harness.Source[item](h, "left"), harness.Source[item](h, "right")
	harness.Join(byKey(left), byKey(right), tens, func(window.Pane[string], item, item, func(int)) {}, harness.Name("pairs"))
	alarms(left, harness.EventTimer)
	alarms(right, harness.ProcessingTimer)
	harness.Collect(harness.Filter(left, func(item) bool { return false }, harness.Name("none")))
	harness.CollectCommitted(right, harness.Name("ledger"))
	left.SendAt(at(1), item{"a", 50})
	right.SendAt(at(1), item{"a", 70}, item{"b", 60})
	left.Watermark(at(10))
	page("two inputs, timers, a filter and a committed sink", h)

	fixtures.Golden(t, "testdata/explanations.golden", pages)
}

func TestNothingToExplain(t *testing.T) {
	h, in, sums := summed(t, window.Tumbling(10*ms).AllowedLateness(time.Hour))
	harness.Collect(sums)
	in.SendAt(at(1), item{"a", 1})
	in.Watermark(at(9))
	NewWithT(t).Expect(h.Explain()).To(BeEmpty())
}

// stuck has two pipelines, each with a window that has not fired.
func stuck(t *spy.T) (first any) {
	h, in, sums := summed(t, window.Tumbling(10*ms))
	first = harness.Collect(sums)
	other := harness.Source[item](h, "other")
	tumble(other)
	in.SendAt(at(1), item{"mine", 1})
	other.SendAt(at(1), item{"theirs", 1})
	return first
}

func TestAFailedMatchSaysWhyForItsOwnUpstream(t *testing.T) {
	g := NewWithT(t)
	got := spy.Run(func(t *spy.T) { NewWithT(t).Expect(stuck(t)).To(EmitInAnyOrder(item{"a", 1})) })
	g.Expect(got.Failure()).To(And(ContainSubstring(`why: window "sums" holds 1 window`), ContainSubstring(`"mine"`), Not(ContainSubstring("theirs"))))
	g.Expect(got.Log()).To(And(ContainSubstring("theirs"), Not(ContainSubstring("mine"))))
}

func TestAnyOtherFailureLogsWhyOnce(t *testing.T) {
	g := NewWithT(t)
	g.Expect(strings.Count(spy.Run(func(t *spy.T) { stuck(t); t.Errorf("no") }).Log(), `"mine" [0s, 10ms)`)).To(Equal(1))
	g.Expect(spy.Run(func(t *spy.T) { stuck(t) }).Logs).To(BeEmpty())
}

func TestDroppedRecordsAreLoggedWhenTheTestPasses(t *testing.T) {
	got := spy.Run(func(t *spy.T) {
		_, in, _ := summed(t, window.Tumbling(10*ms))
		in.Watermark(at(9))
		in.SendAt(at(9), make([]item, 5000)...)
	})
	NewWithT(t).Expect(got.Failures).To(BeEmpty())
	NewWithT(t).Expect(got.Logs).To(HaveExactElements(And(ContainSubstring("dropped 5000 records as late"), ContainSubstring("and 4995 more"))))
}

func TestTranscript(t *testing.T) {
	h, in, sums := summed(t, window.Tumbling(10*ms), harness.Transcribe(), harness.Parallelism(2))
	harness.Collect(sums)
	in.Partitions(2)
	in.SendAt(at(1), item{"a", 1}, item{"a", 2})
	in.Partition(0).Watermark(at(9))
	h.Checkpoint()
	in.Partition(0).Watermark(at(9)) // the crash forgets the first
	in.Partition(1).Idle()
	in.Partition(0).SendAt(at(2), item{"b", 3})
	h.Advance(time.Second)
	h.Crash()
	in.Partition(1).Close()
	h.Finish()
	fixtures.Golden(t, "testdata/transcript.golden", h.Transcript())
}

func TestAMisspeltSideOutputAndStateThatCannotExpireAreExplained(t *testing.T) {
	h := harness.New(t)
	p := harness.Process(byKey(harness.Elements(h, item{})), func(c *counter, v item) error {
		harness.Side[item]("late").Emit(c, v)
		return nil
	}, nil).TimeToLive(time.Hour)
	harness.Collect(harness.SideOutput(p, harness.Side[item]("tardy")))
	NewWithT(t).Expect(h.Explain()).To(And(ContainSubstring(`discarded 1 record for the side output "late"`), ContainSubstring("only Advance moves")))
}
