package golden

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Mismatch is how an output differs from its file.
type Mismatch struct {
	got  *Snapshot
	want []string
}

// Compare returns nil, nil if the file at path holds the snapshot. An error means
// that the two cannot be compared, which is neither a match nor a mismatch.
func (s *Snapshot) Compare(path string) (*Mismatch, error) {
	want, err := s.read(path)
	switch {
	case errors.Is(err, errMissing):
		return nil, fmt.Errorf("%w; to create it, %s", err, howToUpdate)
	case errors.As(err, new(damage)):
		return nil, fmt.Errorf("%w; to rewrite it, %s", err, howToUpdate)
	case err != nil:
		return nil, err
	}
	return s.against(want), nil
}

// against compares with a file's lines, which it may reorder.
func (s *Snapshot) against(want []string) *Mismatch {
	if !s.ordered {
		slices.Sort(want) // a hand or a merge may have moved them
	}
	if slices.Equal(want, s.lines) {
		return nil
	}
	return &Mismatch{s, want}
}

// surplus returns the lines that a has more often than b, and how many that makes
// in all. Both are sorted, and so is the result.
func surplus(a, b []string) (lines []counted, total int) {
	for _, line := range a {
		for len(b) > 0 && b[0] < line {
			b = b[1:]
		}
		if len(b) > 0 && b[0] == line {
			b = b[1:]
			continue
		}
		if total++; len(lines) == 0 || lines[len(lines)-1].line != line {
			lines = append(lines, counted{line: line})
		}
		lines[len(lines)-1].n++
	}
	return lines, total
}

// Report describes the mismatch in about a screen, with the cause if the output
// is a harness's. The caller is to show it.
func (m *Mismatch) Report() string {
	report := m.describe(wording{"missing", "unexpected", "matched"}) + m.got.why()
	if m.got.source != nil {
		m.got.source.Reported()
	}
	return report + "\nif the output is right, " + howToUpdate
}

// why is the harness's explanation on a new line, or "".
func (s *Snapshot) why() string {
	if s.source != nil {
		if why := strings.TrimSpace(s.source.Why()); why != "" {
			return "\nwhy: " + why
		}
	}
	return ""
}
