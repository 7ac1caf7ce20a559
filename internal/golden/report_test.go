package golden

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamtest/streamtest/clock"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/testsink"
)

func payments(n int) []payment {
	list := make([]payment, n)
	for i := range list {
		list[i] = payment{fmt.Sprint("user", i*7919%n), i % 100, ""}
	}
	return list
}

func TestReports(t *testing.T) {
	many, oneWrong := payments(10_000), payments(10_000)
	oneWrong[5000].Cents = -1
	reversed := slices.Clone(many)
	slices.Reverse(reversed)
	tenth := payments(10_000)
	for i := 5; i < len(tenth); i += 10 {
		tenth[i].Cents = -1
	}
	long := strings.Repeat("é", 500)
	at := func(d time.Duration) []testsink.Record[int] {
		return []testsink.Record[int]{{Value: 7, Time: clock.At(d)}}
	}
	var reports transcript
	for _, c := range []struct {
		name      string
		want, got any
		opt       Option
	}{
		{"duplicates", []int{1, 1, 1, 2}, []int{1, 2, 3}, Option{}},
		{"one wrong field in 10,000 records", many, oneWrong, Option{}},
		{"the same, ordered", many, oneWrong, Ordered()},
		{"a wrong time", at(time.Second), at(2 * time.Second), Option{}},
		{"no output", many, []payment{}, Option{}},
		{"long values that differ at the end", []string{long + "a"}, []string{long + "b"}, Option{}},
		{"several of them", []string{long + "a", long + "b"}, []string{long + "c", long + "d"}, Option{}},
		{"long fields that differ at the end", []payment{{note: long + "a"}}, []payment{{note: long + "b"}}, Option{}},
		{"reversed", many, reversed, Ordered()},
		{"more changes than the diff searches for", many, tenth, Ordered()},
		{"swapped", []int{1, 2, 3, 4, 5, 6}, []int{1, 2, 4, 3, 5, 6}, Ordered()},
		{"many changes", transcript(strings.Split("abcdefghijklmnopqrst", "")), transcript(strings.Split("Xabcefghijklm!opqrs", "")), Option{}},
	} {
		m := take(t, c.got, c.opt).against(take(t, c.want, c.opt).lines)
		if m == nil {
			t.Fatalf("%s: no mismatch", c.name)
		}
		reports = append(append(reports, "== "+c.name), strings.Split(m.Report(), "\n")...)
	}
	s, path := take(t, reports), filepath.Join("testdata", "reports.golden")
	if on, _ := Updating(); on {
		if _, err := s.Update(path, Writer{}); err != nil {
			t.Fatal(err)
		}
	}
	if got := string(s.encode()); got != strings.ReplaceAll(contentOf(t, path), "\r\n", "\n") {
		t.Errorf("the reports are now\n%s", got)
	}
}

type stuck struct {
	link.Source
	reported bool
}

func (*stuck) Why() string { return "a window has not fired" }
func (s *stuck) Reported() { s.reported = true }

func TestOnlyAReportTellsTheHarnessThatItsCauseWasShown(t *testing.T) {
	source := &stuck{}
	m := take(t, &struct {
		transcript
		link.Handle
	}{nil, link.To(source)}).against([]string{"a"})
	if source.reported {
		t.Error("a negated or polled mismatch would silence the harness")
	}
	if report := m.Report(); !strings.Contains(report, "\nwhy: a window has not fired\n") || !source.reported {
		t.Errorf("reported is %v after\n%s", source.reported, report)
	}
}
