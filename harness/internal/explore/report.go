package explore

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/internal/show"
)

const (
	context      = 3  // steps shown before a moved one
	maxLines     = 40 // of a schedule
	maxDecisions = 1 << 24
)

// describe prints the run's schedule and the line that replays it.
func (r *run) describe(title string) string {
	replay := "replay it with STREAMTEST_SCHEDULE=" + r.token()
	if len(r.moved) == 0 {
		return "it fails in the order that the test gives, with no step moved\n" + replay
	}
	moved, shown := map[stringer]bool{}, map[stringer]bool{}
	for _, step := range r.moved {
		moved[step], shown[step] = true, true
	}
	for _, step := range r.overtaken {
		shown[step] = true
	}
	lines := []string{title + ", with * where it leaves the test's order:"}
	skipped := 0
	for i := range r.history {
		if len(lines) > maxLines || !slices.ContainsFunc(r.history[i:min(i+context+1, len(r.history))], func(s stringer) bool { return shown[s] }) {
			skipped++
			continue
		}
		if skipped > context {
			lines, skipped = append(lines, "         ("+show.Count(skipped, "step")+" in the test's order)"), 0
		}
		for ; skipped >= 0; skipped-- {
			mark, step := " ", r.history[i-skipped]
			if moved[step] {
				mark = "*"
			}
			lines = append(lines, fmt.Sprintf("  %s %3d. %.200s", mark, i-skipped+1, step))
		}
		skipped = 0
	}
	if len(lines) > maxLines && skipped > 0 {
		lines = append(lines, "         ("+show.Count(skipped, "more step")+", not shown)")
	}
	return strings.Join(append(lines, replay), "\n")
}

// token is a checksum, which tells this body from others, and then each
// decision that left the script, as index.choice.
func (r *run) token() string {
	choices := r.choices()
	sum, moves := uint32(0), ""
	for i, d := range r.decisions[:min(max(len(choices), 1), len(r.decisions))] {
		sum = mix(sum, d.shape)
		if d.choice != 0 {
			moves += fmt.Sprintf("-%d.%d", i, d.choice)
		}
	}
	for _, c := range []byte(r.outer.Name()) {
		sum = mix(sum, uint32(c))
	}
	return fmt.Sprintf("%08x%s", sum, moves)
}

func parseToken(token string) (choices listed, err error) {
	parts := strings.Split(token, "-")
	if _, err := strconv.ParseUint(parts[0], 16, 32); err != nil || len(parts[0]) != 8 {
		return nil, errors.New("no checksum")
	}
	for _, part := range parts[1:] {
		before, after, _ := strings.Cut(part, ".")
		index, indexErr := strconv.ParseUint(before, 10, 32)
		choice, choiceErr := strconv.ParseUint(after, 10, 31)
		if indexErr != nil || choiceErr != nil || index < uint64(len(choices)) || index > maxDecisions {
			return nil, errors.New("a malformed move")
		}
		choices = append(choices, make(listed, int(index)+1-len(choices))...)
		choices[index] = int32(choice)
	}
	return choices, nil
}
