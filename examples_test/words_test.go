package examples_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	examples "github.com/streamtest/streamtest/examples_test"
	"github.com/streamtest/streamtest/fixtures"
	"github.com/streamtest/streamtest/harness"
	. "github.com/streamtest/streamtest/matchers"
	"github.com/streamtest/streamtest/testsink"
)

var (
	words     = []string{"apple", "orange", "banana", "watermelon"}
	bothCases = []string{"apple", "APPLE", "orange", "ORANGE", "banana", "BANANA", "watermelon", "WATERMELON"}
)

func withUpper(in harness.Stream[string]) harness.Stream[string] {
	return harness.FlatMap(in, examples.WithUpper)
}

var _ = Describe("words", func() {
	It("emits each word and its upper-case form into a function sink", func() {
		h := harness.New(GinkgoT())
		out := testsink.New[string]()
		harness.ForEach(withUpper(harness.Elements(h, words...)), out.Add)
		h.Finish()
		Expect(out).To(EmitInAnyOrder("WATERMELON", "BANANA", "ORANGE", "APPLE", "apple", "orange", "banana", "watermelon"))
	})
})

func TestWords(t *testing.T) {
	for name, c := range map[string]struct{ in, want []string }{
		"four fruits":        {words, bothCases},
		"already upper case": {[]string{"FIG"}, []string{"FIG", "FIG"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if diff := Diff(c.want, harness.Run(t, c.in, withUpper).Values()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWordsGolden(t *testing.T) {
	fixtures.Golden(t, "testdata/words.golden", harness.Run(t, words, withUpper))
}
