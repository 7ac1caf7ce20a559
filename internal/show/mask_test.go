package show_test

import (
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/streamtest/streamtest/internal/show"
)

type (
	item struct{ ID, N int }
	meta struct{ Trace, Host string }
	sale struct {
		ID    int
		Items []*item
	}
	embedding struct {
		meta
		ID int
	}
	tree []tree
)

func masked(v any, paths ...string) (string, error) {
	mask, err := show.NewMask(reflect.TypeOf(v), paths)
	if err != nil {
		return "", err
	}
	line, _ := new(show.Printer).Append(nil, reflect.ValueOf(v), mask)
	return string(line), mask.Unmet()
}

func TestAMaskHidesOnlyWhatItNames(t *testing.T) {
	s := sale{1, []*item{{2, 3}, nil}}
	event := map[string]any{"id": 1, "inner": map[string]any{"id": 2, "n": big.NewInt(3)}}
	for _, c := range []struct {
		v           any
		paths, want string
	}{
		{s, "ID", `sale{ID: <masked>, Items: [&item{ID: 2, N: 3}, nil]}`},
		{s, "Items.ID", `sale{ID: 1, Items: [&item{ID: <masked>, N: 3}, nil]}`},
		{s, "Items.ID Items", `sale{ID: 1, Items: <masked>}`},
		{sale{}, "Items.ID", `sale{ID: 0, Items: nil}`},
		{embedding{}, "Trace", `embedding{meta: meta{Trace: <masked>, Host: ""}, ID: 0}`},
		{embedding{}, "meta.Host Trace", `embedding{meta: meta{Trace: <masked>, Host: <masked>}, ID: 0}`},
		{box[any]{item{1, 2}}, "v.ID", `box[any]{v: show_test.item{ID: <masked>, N: 2}}`},
		{map[string]item{"ID": {1, 2}}, "ID", `{"ID": item{ID: <masked>, N: 2}}`},
		{map[item]item{{1, 2}: {1, 2}}, "ID", `{item{ID: 1, N: 2}: item{ID: <masked>, N: 2}}`},
		{event, "id", `{"id": <masked>, "inner": map[string]any{"id": 2, "n": &big.Int("3")}}`},
		{event, "inner.id", `{"id": 1, "inner": map[string]any{"id": <masked>, "n": &big.Int("3")}}`},
	} {
		if got, err := masked(c.v, strings.Fields(c.paths)...); got != c.want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.paths, got, err, c.want)
		}
	}
}

func TestAMaskThatNamesNoFieldIsAnError(t *testing.T) {
	for _, c := range []struct {
		v          any
		path, want string
	}{
		{sale{}, "Id", `sale has no "Id", only {ID, Items}`},
		{sale{}, "", `sale has no ""`},
		{sale{}, "Items.SKU", `item has no "SKU"`},
		{sale{}, "ID.X", `int has no fields`},
		{box[time.Time]{}, "v.wall", `Time has no fields`},
		{tree{}, "ID", `tree has no fields`},
		{box[any]{item{}}, "v.SKU", `no field of any record`},
		{map[string]int{"a": 1}, "b", `no field of any record`},
	} {
		if _, err := masked(c.v, c.path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.path, err, c.want)
		}
	}
}
