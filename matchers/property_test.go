package matchers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/streamtest/streamtest/clock"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

type sample struct {
	ID, N int
	F     float64
	Next  *sample
}

// maximum is the size of a maximum matching, found by trying every pair.
func maximum(edges [][]bool, gots int) (size int) {
	owner := slices.Repeat([]int{-1}, gots)
	var place func(w int, seen []bool) bool
	place = func(w int, seen []bool) bool {
		for g, edge := range edges[w] {
			if edge && !seen[g] {
				if seen[g] = true; owner[g] < 0 || place(owner[g], seen) {
					owner[g] = w
					return true
				}
			}
		}
		return false
	}
	for w := range edges {
		if place(w, make([]bool, gots)) {
			size++
		}
	}
	return size
}

func TestVerdictsEqualBruteForce(t *testing.T) {
	near := func(a, b int) bool { return a-b <= 1 && b-a <= 1 }
	optionSets := [][]cmp.Option{nil, {cmpopts.IgnoreFields(sample{}, "ID")}, {cmpopts.EquateApprox(0, 1), cmpopts.EquateNaNs()},
		{cmp.Comparer(near)}, {cmp.FilterValues(func(a, b int) bool { return a != b && near(a, b) }, cmp.Ignore())}}
	passes := 0
	for seed := range uint64(400) {
		r, options := rand.New(rand.NewPCG(seed, 0)), optionSets[seed%5]
		random := func() sample {
			s := sample{ID: r.IntN(2), N: r.IntN(4), F: float64(r.IntN(3))}
			switch r.IntN(60) {
			case 0:
				s.F = math.NaN()
			case 1, 2, 3:
				s.Next = new(sample)
				s.Next.Next = s.Next
			}
			return s
		}
		sink := testsink.New[sample]()
		for range 1 + r.IntN(18) {
			sink.AddAt(clock.At(time.Duration(r.IntN(2))), random())
		}
		got, mixed := sink.Records(), r.IntN(2) == 0
		var want []any
		var edges [][]bool
		var unfindable []bool
		for _, i := range r.Perm(len(got)) {
			v, at := got[i].Value, got[i].Time
			if r.IntN(8) == 0 {
				v = random()
			}
			element, fits := any(v), func(s sample) bool { return cmp.Equal(v, s, options...) }
			if mixed && r.IntN(3) == 0 {
				element, fits = HaveField("N", BeNumerically(">=", v.N)), func(s sample) bool { return s.N >= v.N }
			}
			unfindable = append(unfindable, !fits(v))
			timed := mixed && r.IntN(2) == 0
			if timed {
				element = EmittedAt(at, element)
			}
			var row []bool
			for _, g := range got {
				row = append(row, fits(g.Value) && (!timed || g.Time.Equal(at)))
			}
			want, edges = append(want, element), append(edges, row)
		}
		expect := func(m types.GomegaMatcher, holds bool) {
			t.Helper()
			if ok, err := m.Match(sink); ok != holds || err != nil {
				t.Fatalf("seed %d: %v gives %v, %v", seed, m, ok, err)
			}
		}
		size, all := maximum(edges, len(got)), EmitInAnyOrder(want...).With(options...)
		if expect(all, size == len(got)); size == len(got) {
			passes++
		} else if text := all.FailureMessage(sink); !strings.Contains(text, fmt.Sprintf(" %d matched", size)) {
			t.Fatalf("seed %d: %d pairs exist, but:\n%s", seed, size, text)
		}
		half := (len(want) + 1) / 2
		expect(EmitAtLeast(want[:half]...).With(options...), maximum(edges[:half], len(got)) == half)
		if none := EmitNoneOf(want[:half]...).With(options...); !slices.Contains(unfindable[:half], true) {
			expect(none, maximum(edges[:half], len(got)) == 0)
		} else if _, err := none.Match(sink); err == nil {
			t.Fatalf("seed %d: NaN is forbidden without an error", seed)
		}
		distinct := true
		for i := range got {
			for j := range i {
				distinct = distinct && !cmp.Equal(got[i].Value, got[j].Value, options...)
			}
		}
		expect(EmitNoDuplicates().With(options...), distinct)
	}
	if passes < 80 || passes > 320 {
		t.Errorf("%d of 400 cases pass, which tests one side too little", passes)
	}
}
