package show

import (
	"strings"
	"testing"
)

func TestOnlyWhatLeadsBackIsACycle(t *testing.T) {
	type link struct{ next any }
	ring := &link{}
	ring.next = ring
	table, number := map[int]int{1: 2}, new(int)
	prefix := []any{nil, nil}
	prefix[1] = prefix[:1]
	for want, v := range map[string]any{
		"&show.link{next: <cycle 1>}":                 ring,
		"[]any{map[int]int{1: 2}, map[int]int{1: 2}}": []any{table, table},
		"[]any{&0, &0}":                               []any{number, number},
		"[]any{nil, []any{nil}}":                      prefix,
	} {
		for _, depth := range []int{1, 32} {
			nested := v
			for range depth {
				nested = &link{nested}
			}
			if got := Value(nested); !strings.HasSuffix(got, "next: "+want+strings.Repeat("}", depth)) || strings.Count(got, "next") > depth+1 {
				t.Errorf("at depth %d, got %.900s, want %s", depth, got, want)
			}
		}
	}
}
