package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/window"
)

// shape is the zero Spec, which the harness refuses, for a kind that it does not know.
func shape(n Node) (w window.Spec) {
	switch {
	case n.Op == "countwindow" && n.Slide != nil:
		return window.SlidingCount(int(n.N), int(*n.Slide))
	case n.Op == "countwindow":
		return window.Count(int(n.N))
	case n.Kind == "tumbling":
		return window.Tumbling(ms(n.Size)).Offset(ms(n.Offset))
	case n.Kind == "sliding" && n.Slide != nil:
		return window.Sliding(ms(n.Size), ms(*n.Slide)).Offset(ms(n.Offset))
	case n.Kind == "session" && n.GapBy > 0:
		return window.SessionBy(func(r Row) time.Duration { return ms(n.Size + r.Value%n.GapBy) })
	case n.Kind == "session":
		return window.Session(ms(n.Size))
	case n.Kind == "global":
		return window.Global()
	}
	return w
}

func spec(n Node) window.Spec {
	w := shape(n)
	if n.Op == "countwindow" {
		return w
	}
	if n.Time == "processing" {
		w = w.ProcessingTime()
	} else {
		w = w.AllowedLateness(ms(n.Lateness))
	}
	trigger := window.AtEnd()
	switch {
	case n.FireOnMultiple > 0:
		trigger = onMultiple(n.FireOnMultiple)
	case n.FireOnClock > 0:
		trigger = window.EveryProcessingTime(ms(n.FireOnClock))
	case n.FireEvery > 0:
		trigger = window.EveryEventTime(ms(n.FireEvery))
	case n.FireOnCount > 0:
		trigger = window.AfterCount(int(n.FireOnCount))
	}
	if n.Purge {
		trigger = window.Purging(trigger)
	}
	return w.Trigger(trigger)
}

// onMultiple fires and purges when a window's running total becomes a multiple
// of n, and fires 3ms after each row whose own value is one.
func onMultiple(n int64) window.Trigger {
	return window.Custom(window.TriggerFuncs[Row, int64]{
		OnRecord: func(c window.TriggerContext, total *int64, r Row) window.Action {
			if r.Value%n == 0 && c.Time().Add(ms(3)).Before(c.Last()) {
				c.SetEventTimer(c.Time().Add(ms(3)))
			}
			if *total += r.Value; *total%n == 0 {
				return window.FireAndPurge
			}
			return window.Continue
		},
		OnEventTimer: func(window.TriggerContext, *int64, time.Time) window.Action { return window.Fire },
		Merge:        func(a, b int64) int64 { return a + b },
	})
}

type mean struct{ total, count int64 }

func windowed(n Node, in keyedRows) (main, late rows) {
	var w *harness.Windowed[string, Row, Row]
	switch n.Fn {
	case "list":
		w = harness.Window(in, spec(n), func(p window.Pane[string], values []Row, emit func(Row)) {
			emit(Row{p.Key, sum(values), span(p) + " " + list(n, values)})
		})
	case "reduce":
		w = harness.ReduceWindow(in, spec(n), add)
	case "aggregate":
		w = harness.AggregateWindow(in, spec(n),
			func(m mean, r Row) mean { return mean{m.total + r.Value, m.count + 1} },
			func(a, b mean) mean { return mean{a.total + b.total, a.count + b.count} },
			func(p window.Pane[string], m mean, emit func(Row)) { emit(Row{p.Key, m.total / m.count, span(p)}) })
	default:
		return nil, nil
	}
	return w, w.Late()
}

func span(p window.Pane[string]) string {
	if p.Start.IsZero() {
		return "global"
	}
	return fmt.Sprintf("[%d,%d)", p.Start.UnixMilli(), p.End.UnixMilli())
}

func add(a, b Row) Row { return Row{Key: a.Key, Value: a.Value + b.Value} }

func pair(l, r Row) Row { return Row{l.Key, l.Value + r.Value, fmt.Sprintf("%d|%d", l.Value, r.Value)} }

func sum(rows []Row) (total int64) {
	for _, r := range rows {
		total += r.Value
	}
	return total
}

// list sorts a session's rows, since Flink leaves their order open.
func list(n Node, rows []Row) string {
	if n.Kind == "session" {
		slices.SortFunc(rows, func(a, b Row) int { return int(a.Value - b.Value) })
	}
	values := make([]string, len(rows))
	for i, r := range rows {
		values[i] = fmt.Sprint(r.Value)
	}
	return strings.Join(values, ",")
}
