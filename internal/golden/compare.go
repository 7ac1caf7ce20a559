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

func (s *Snapshot) against(want []string) *Mismatch {
	if len(want) == len(s.lines) {
		if slices.Equal(want, s.lines) || !s.ordered && len(surplus(want, s.lines)) == 0 {
			return nil
		}
	}
	return &Mismatch{s, want}
}

// surplus returns, for each line that a and b do not have equally often, how
// many more times a has it.
func surplus(a, b []string) map[string]int {
	counts := make(map[string]int, len(a))
	for _, line := range a {
		counts[line]++
	}
	for _, line := range b {
		counts[line]--
	}
	uneven := map[string]int{}
	for line, n := range counts {
		if n != 0 {
			uneven[line] = n
		}
	}
	return uneven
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
