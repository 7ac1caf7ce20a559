package why

import (
	"slices"
	"strings"

	"github.com/streamtest/streamtest/internal/show"
)

// Sighting is a key's record at an interval join, or its records in a window that fired.
type Sighting struct {
	Key any
	// Start is the record's time or the window's start. End is only for a window.
	Start, End int64
}

// maxSightings is how many sightings of each input a join remembers.
const maxSightings = 1000

// Join is what came to an operator with two inputs before it gave anything. Once it
// has, nothing more is noted. A copy does not change with the original.
type Join struct {
	// Met says that records of the two inputs have reached the user's function together.
	Met bool

	seen [2][]Sighting
	cut  bool
}

// Wants reports whether there is room for a sighting on an input. If so, Note must follow.
func (j *Join) Wants(input int) bool {
	room := len(j.seen[input]) < maxSightings
	j.cut = j.cut || !room
	return room && !j.Met
}

// Note remembers a sighting.
func (j *Join) Note(input int, s Sighting) { j.seen[input] = append(j.seen[input], s) }

// Sought reports whether a left record has come.
func (j *Join) Sought() bool { return j.Met || len(j.seen[0]) > 0 }

// Sides names a join's inputs.
var Sides = [2]string{"left", "right"}

// Explain says why the operator, which took this many records, gave none. Where the inputs
// have a key in common, miss words how the two sightings of least distance failed to meet.
func (j *Join) Explain(r *Report, took int, distance func(left, right Sighting) int64, miss func(left, right Sighting) string) {
	if !j.Met && len(j.seen[0])+len(j.seen[1]) == 0 {
		return
	}
	r.Section("took %s and gave none", show.Count(took, "record"))
	if j.Met {
		r.Line("its function was given records of both inputs together, and emitted nothing")
		return
	}
	if left, right, ok := j.nearest(distance); ok {
		r.Line("%s", miss(left, right))
	} else {
		r.Line("no key was on both sides: the left had %s, and the right had %s", j.keys(0), j.keys(1))
	}
	if j.cut {
		r.Line("that is from the first %d of each side", maxSightings)
	}
}

func (j *Join) nearest(distance func(left, right Sighting) int64) (left, right Sighting, ok bool) {
	rights := map[any][]Sighting{}
	for _, s := range j.seen[1] {
		rights[s.Key] = append(rights[s.Key], s)
	}
	var least int64
	for _, l := range j.seen[0] {
		for _, r := range rights[l.Key] {
			if d := distance(l, r); !ok || d < least {
				left, right, least, ok = l, r, d, true
			}
		}
	}
	return left, right, ok
}

// keys lists the first few keys of an input.
func (j *Join) keys(input int) string {
	var keys []any
	for _, s := range j.seen[input] {
		if !slices.Contains(keys, s.Key) {
			keys = append(keys, s.Key)
		}
	}
	switch {
	case len(keys) == 0:
		return "nothing"
	case keys[0] == struct{}{}:
		return "records"
	case len(keys) == 1:
		return Key(keys[0])
	}
	var names []string
	for _, key := range keys[:min(len(keys), maxShown)] {
		names = append(names, show.Brief(key))
	}
	if len(keys) > maxShown {
		names = append(names, "...")
	}
	return show.Count(len(keys), "key") + " (" + strings.Join(names, ", ") + ")"
}
