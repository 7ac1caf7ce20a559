package matchers_test

import (
	"fmt"
	"math"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"

	. "github.com/streamtest/streamtest/matchers"
)

func TestReportsArePinned(t *testing.T) {
	many := trades(10_000, 0)
	oneWrong := slices.Clone(many)
	oneWrong[5000].Cents = -1
	long := strings.Repeat("x", 300)
	reports := []string{
		Diff(many, oneWrong),
		Diff(many, trades(10_000, 1)),
		Diff([]string{"a", "a", "a", "b"}, []string{"a", "c", "c"}),
		Diff([]string{long + "a"}, []string{long + "b"}),
		Diff([]float64{math.NaN()}, []float64{math.NaN()}),
		Diff([]any{1}, []any{int64(1)}),
		Diff([][]*big.Int{{big.NewInt(1), big.NewInt(2)}}, [][]*big.Int{{big.NewInt(1), big.NewInt(3)}}),
		EmitInOrder(1, 2, 3).FailureMessage([]int{1, 3, 2}),
		EmitInOrderByKey(odd, 1, 3, 2).FailureMessage([]int{2, 3, 1}),
		EmitInAnyOrder(EmittedAt(second(5), 7)).FailureMessage(fired()),
		EmitAtLeast(1, 1).FailureMessage([]int{1, 2}),
		EmitNoneOf(1).FailureMessage([]int{1, 2, 1}),
		EmitNoDuplicates().FailureMessage([]int{1, 2, 1}),
		EmitEach(BeNumerically(">", 1)).FailureMessage([]int{1, 2}),
		EmitNothing().FailureMessage([]int{1}),
		EmitInOrder(1).NegatedFailureMessage([]int{1}),
		HaveWatermark(second(6)).FailureMessage(dropped(1)),
	}
	const path = "testdata/reports.txt"
	got := fmt.Sprintln(strings.Join(reports, "\n\n"))
	if os.Getenv("STREAMTEST_UPDATE") == "1" {
		NewWithT(t).Expect(os.WriteFile(path, []byte(got), 0o644)).To(Succeed())
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
