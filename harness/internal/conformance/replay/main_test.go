package main

import (
	"strings"
	"testing"
)

const addOne = `{"name":"m","nodes":[{"id":"a","op":"source"},{"id":"m","op":"map","in":["a"],"n":1}],"sinks":["m"],` +
	`"steps":[{"do":"send","to":"a","key":"k","value":1,"at":3},{"do":"idle","to":"a"}],"results":"not read"}`

func TestReplayReplacesTheResults(t *testing.T) {
	var out strings.Builder
	if err := replay(strings.NewReader(addOne+"\n\n"), &out); err != nil {
		t.Fatal(err)
	}
	if want := `"results":[{"m":{"records":[["k",2,"",3]]}},{}]`; !strings.Contains(out.String(), want) {
		t.Errorf("got %s, want it to hold %s", &out, want)
	}
}

func TestReplayNamesACaseItCannotRunAndGoesOn(t *testing.T) {
	var out strings.Builder
	err := replay(strings.NewReader(strings.Replace(addOne, `"op":"map"`, `"op":"fold"`, 1)+addOne+"{"), &out)
	for _, want := range []string{`case 1, m: node m: there is no op "fold"`, "case 3: unexpected EOF"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to hold %q", err, want)
		}
	}
	if lines, results := strings.Count(out.String(), "\n"), strings.Count(out.String(), `"results"`); lines != 2 || results != 1 {
		t.Errorf("wrote %d cases, %d with results; want 2 and 1", lines, results)
	}
}
