package matchers_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
	"github.com/streamtest/streamtest/internal/spy"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

// A delayed pipeline holds a record that comes out after a second on the harness's clock.
type delayed struct {
	*harness.Harness
	in  *harness.Input[int]
	out *testsink.Sink[int]
}

// polled runs assertions on a delayed pipeline, with Gomega's own time virtual too.
// It returns their failures and how long they took.
func polled(t *testing.T, assert func(g Gomega, p delayed)) (failures string, took time.Duration) {
	synctest.Test(t, func(*testing.T) {
		ended := spy.Run(func(t *spy.T) {
			h := harness.New(t)
			in := harness.Source[int](h, "in")
			out := harness.Collect(harness.ReduceWindow(harness.All(in), window.Tumbling(time.Second).ProcessingTime(), func(a, b int) int { return a + b }))
			in.Send(1)
			start := time.Now()
			assert(NewGomega(func(message string, _ ...int) { failures += message + "\n" }), delayed{h, in, out})
			took = time.Since(start)
			time.Sleep(time.Hour) // lets drivers end
		})
		failures += ended.Failure()
	})
	return failures, took
}

func TestConsistentlyFailsWhileVirtualTimeStandsStill(t *testing.T) {
	for name, assert := range map[string]func(g Gomega, p delayed){
		"Should":     func(g Gomega, p delayed) { g.Consistently(p.out).Should(EmitNothing()) },
		"ShouldNot":  func(g Gomega, p delayed) { g.Consistently(p.out).ShouldNot(EmitAtLeast(1)) },
		"And":        func(g Gomega, p delayed) { g.Consistently(p.out).Should(And(EmitCount(0), EmitNoneOf(1))) },
		"a function": func(g Gomega, p delayed) { g.Consistently(func() any { return p.out }).Should(EmitNothing()) },
		"Values":     func(g Gomega, p delayed) { g.Consistently(p.out.Values).Should(BeEmpty()) },
		"Take":       func(g Gomega, p delayed) { g.Consistently(p.out.Take).Should(BeEmpty()) },
		"Records":    func(g Gomega, p delayed) { g.Consistently(p.out.Records).ShouldNot(EmitAtLeast(1)) },
		"Len, and then another assertion": func(g Gomega, p delayed) {
			g.Consistently(p.out.Len).Should(BeZero())
			p.Advance(time.Second)
			g.Eventually(p.out.Len).Should(Equal(1))
		},
		"two polls": func(g Gomega, p delayed) { g.Consistently(p.out, "15ms").Should(EmitNothing()) },
	} {
		failures, _ := polled(t, assert)
		NewWithT(t).Expect(failures).To(And(ContainSubstring("Advance"), ContainSubstring("the clock is at 0s"), Not(ContainSubstring("standstill"))), name)
	}
}

func TestPollingBlamesNoCorrectTest(t *testing.T) {
	for name, assert := range map[string]func(g Gomega, p delayed){
		"one matcher, often": func(g Gomega, p delayed) {
			nothing := EmitNothing()
			for range 5 {
				g.Eventually(p.out).Should(nothing)
				g.Expect(p.out).To(nothing)
				g.Expect(p.out).To(nothing)
			}
		},
		"a method, often": func(g Gomega, p delayed) {
			for range 5 {
				g.Eventually(p.out.Values).Should(BeEmpty())
			}
		},
		"a method, until a goroutine acts": func(g Gomega, p delayed) {
			time.AfterFunc(300*time.Millisecond, func() { p.out.Add(5) })
			time.AfterFunc(700*time.Millisecond, func() { p.Advance(time.Second) })
			g.Eventually(p.out.Len).Should(Equal(1))
			g.Eventually(p.out.Values).Should(Equal([]int{5, 1}))
			g.Consistently(p.out.Records).Should(HaveLen(2))
		},
		"a function that waits for something else": func(g Gomega, p delayed) {
			start, nothing := time.Now(), EmitNothing()
			g.Eventually(func() bool {
				g.Expect(p.out).To(nothing)
				return p.out.Len() == 0 && time.Since(start) > 500*time.Millisecond
			}).Should(BeTrue())
		},
		"a function, until a goroutine moves the clock": func(g Gomega, p delayed) {
			time.AfterFunc(700*time.Millisecond, func() { p.Advance(time.Second) })
			g.Eventually(func() any { return p.out }).Should(EmitInOrder(1))
		},
		"a polled function that moves the clock": func(g Gomega, p delayed) {
			g.Consistently(func() any { p.Advance(time.Millisecond); return p.out }).Should(EmitNothing())
		},
		"a goroutine that moves the clock": func(g Gomega, p delayed) {
			go func() {
				for range 20 {
					time.Sleep(47 * time.Millisecond)
					p.Advance(time.Millisecond)
				}
			}()
			g.Consistently(p.out, "500ms").Should(EmitNothing())
		},
		"a goroutine that is slow to move it": func(g Gomega, p delayed) {
			time.AfterFunc(700*time.Millisecond, func() { p.Advance(time.Second) })
			g.Eventually(p.out).Should(EmitInOrder(1))
		},
		"output that comes while a poll waits": func(g Gomega, p delayed) {
			time.AfterFunc(30*time.Millisecond, func() { p.out.Add(5) })
			g.Eventually(p.out, "50ms").Should(EmitInOrder(5))
		},
		"nothing waits for the clock": func(g Gomega, p delayed) {
			p.Advance(time.Second)
			g.Consistently(p.out).Should(EmitInOrder(1))
		},
		"passing repeatedly after the end": func(g Gomega, p delayed) {
			p.Advance(time.Second)
			p.Finish()
			g.Eventually(p.out).MustPassRepeatedly(5).Should(EmitInOrder(1))
			g.Consistently(p.out).Should(EmitInOrder(1))
		},
	} {
		failures, _ := polled(t, assert)
		NewWithT(t).Expect(failures).To(BeEmpty(), name)
	}
}

func TestEventuallyStopsWhenNothingMoreCanCome(t *testing.T) {
	for name, end := range map[string]func(delayed){"Finish": func(p delayed) { p.Finish() }, "Close": func(p delayed) { p.in.Close() }} {
		for want, assert := range map[string]func(AsyncAssertion){
			"missing":         func(a AsyncAssertion) { a.Should(EmitInOrder(1, 2)) },
			"not EmitAtLeast": func(a AsyncAssertion) { a.ShouldNot(EmitAtLeast(1)) },
			"MatchGolden":     func(a AsyncAssertion) { a.ShouldNot(MatchGolden("testdata/words.golden")) },
		} {
			failures, took := polled(t, func(g Gomega, p delayed) {
				p.Advance(time.Second)
				end(p)
				assert(g.Eventually(p.out, time.Minute))
			})
			if NewWithT(t).Expect(failures).To(ContainSubstring(want), name); took > time.Second {
				t.Errorf("%s, %s: it took %v", name, want, took)
			}
		}
	}
}

func TestEventuallyWaitsForACommitAfterTheEndOfInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := harness.New(t)
		out := harness.CollectCommitted(harness.Elements(h, 1))
		time.AfterFunc(500*time.Millisecond, func() { h.Finish() })
		NewWithT(t).Eventually(out).Should(EmitInOrder(1))
	})
}

func TestPollingSignalsReachGomega(t *testing.T) {
	stop := StopTrying("enough").Wrap(errors.New("the cause"))
	returned := gcustom.MakeMatcher(func(n int) (bool, error) {
		if n == 1 {
			return false, stop
		}
		return true, nil
	})
	for name, m := range map[string]*OutputMatcher{
		"returned by an element":     EmitEach(returned),
		"beside a pair that matches": EmitAtLeast(returned),
		"raised in an element":       EmitEach(Satisfy(func(int) bool { stop.Now(); return true })),
		"raised in a key function":   EmitNoDuplicatesByKey(func(int) int { stop.Now(); return 0 }),
		"raised in a selection":      EmitCount(1).OnlyLastByKey(func(int) int { stop.Now(); return 0 }),
	} {
		failures, took := polled(t, func(g Gomega, _ delayed) { g.Eventually([]int{1, 2}).Should(m) })
		if NewWithT(t).Expect(failures).To(And(HavePrefix("Told to stop trying"), ContainSubstring("enough: the cause")), name); took > 0 {
			t.Errorf("%s: it took %v", name, took)
		}
	}
}
