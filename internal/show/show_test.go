package show_test

import (
	"errors"
	"testing"
	"time"

	"github.com/streamtest/streamtest/internal/show"
)

func TestValue(t *testing.T) {
	type Verdict struct {
		User string
		at   time.Time
		m    map[int]any
	}
	got := show.Value(Verdict{"u", time.Unix(946684805, 0), map[int]any{10: errors.New("x"), 9: int64(1)}})
	if want := `Verdict{User: "u", at: 5s, m: {9: int64(1), 10: error("x")}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
