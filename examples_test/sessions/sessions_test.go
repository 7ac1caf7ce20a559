package sessions_test

import (
	"testing"
	"time"

	"github.com/streamtest/streamtest/examples_test/sessions"
	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
)

func timeOf(c sessions.Click) time.Time { return c.At }

func visits(clicks harness.Stream[sessions.Click]) harness.Stream[sessions.Visit] {
	byUser := harness.KeyBy(clicks, func(c sessions.Click) string { return c.User })
	return harness.Window(byUser, window.Session(sessions.Gap),
		func(_ window.Pane[string], clicks []sessions.Click, emit func(sessions.Visit)) {
			emit(sessions.Summarize(clicks))
		})
}

func TestVisits(t *testing.T) {
	h := harness.New(t)
	clicks := harness.Source[sessions.Click](h, "clicks").EventTime(timeOf).OutOfOrder(20 * time.Minute)
	out := harness.Collect(visits(clicks))

	clicks.Send(fixtures.Load[sessions.Click](t, "testdata/clicks.csv")...)
	h.Finish()

	fixtures.Golden(t, "testdata/visits.golden", out)
}

func TestVisitsSurviveProduction(t *testing.T) {
	sample := fixtures.Load[sessions.Click](t, "testdata/clicks.csv")
	harness.Explore(t, func(t harness.TB) {
		h := harness.New(t, harness.Parallelism(2))
		clicks := harness.Source[sessions.Click](h, "clicks").Partitions(2).EventTime(timeOf).OutOfOrder(20 * time.Minute)
		out := harness.CollectCommitted(visits(clicks))

		clicks.Send(sample...)
		h.Finish()

		fixtures.Golden(t, "testdata/visits.golden", out)
	}, harness.Budget(10_000), harness.Crashes())
}
