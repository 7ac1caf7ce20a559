package matchers_test

import (
	"fmt"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/clock"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

type Total struct {
	User  string
	Cents int
}

func printFailure(message string, _ ...int) { fmt.Println(message) }

func ExampleDiff() {
	want := []Total{{"ann", 100}, {"bob", 200}, {"cy", 300}}
	got := []Total{{"bob", 250}, {"ann", 100}}
	fmt.Println(Diff(want, got))
	// Output:
	// EmitInAnyOrder: 2 missing, 1 unexpected, 1 matched
	//   differs  Total{User: "bob", Cents: 200}
	//              Cents: want 200, got 250
	//   missing  Total{User: "cy", Cents: 300}
}

func ExampleEmittedAt() {
	g := NewGomega(printFailure)
	out := testsink.New[Total]()
	out.AddAt(clock.At(4999*time.Millisecond), Total{"ann", 100})

	g.Expect(out).To(EmitInOrder(EmittedAt(clock.At(5*time.Second), HaveField("User", "ann"))))
	// Output:
	// EmitInOrder: 1 missing, 1 unexpected, 0 matched
	//   differs  &HaveFieldMatcher{Field: "User", Expected: "ann"} at 5s
	//              time: want 5s, got 4.999s
	//   first difference, at index 0: want &HaveFieldMatcher{Field: "User", Expected: "ann"} at 5s, got Total{User: "ann", Cents: 100} at 4.999s
}

func ExampleOutputMatcher_With() {
	g := NewGomega(printFailure)
	out := []float64{0.30000000000000004, 1}

	g.Expect(out).To(EmitInAnyOrder(1, 0.3).With(cmpopts.EquateApprox(0, 1e-9)))
	// Output:
}

func ExampleEmitInAnyOrderByKey() {
	g := NewGomega(printFailure)
	out := []Total{{"bob", 250}, {"ann", 100}}

	byUser := func(t Total) string { return t.User }
	g.Expect(out).To(EmitInAnyOrderByKey[any](byUser,
		Total{"ann", 100},
		EmittedForKey("bob", HaveField("Cents", BeNumerically(">", 200)))))
	// Output:
}
