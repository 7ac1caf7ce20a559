package golden

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamtest/streamtest/internal/actual"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/show"
)

// An Option changes how an output is stored. It has no name of its own, so that
// packages fixtures and matchers can share it without one importing the other.
type Option = struct {
	Ordered bool
	Masks   []string
}

// A Transcript is stored line for line.
type Transcript interface {
	TranscriptLines() []string
}

// A Snapshot is an output at one instant, as a golden file would hold it.
type Snapshot struct {
	form    string   // what the header says after the version
	lines   []string // sorted, unless ordered
	ordered bool
	noun    string // what a line is: "record" or "line"
	bare    bool   // the values came without their records, so without times
	source  link.Source
}

// Take reads a transcript, or anything that actual.Read does.
func Take(got any, opts []Option) (*Snapshot, error) {
	var all Option
	for _, o := range opts {
		all.Ordered = all.Ordered || o.Ordered
		all.Masks = append(all.Masks, o.Masks...)
	}
	if t, ok := got.(Transcript); ok {
		return takeTranscript(t, all)
	}
	if _, isBytes := got.([]byte); isBytes && !all.Ordered {
		return nil, errors.New("a []byte would be stored as one record for each byte, in any order; " +
			"pass the records or the text's lines, or add fixtures.Ordered()")
	}
	out, err := actual.Read(got, true)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{form: recordForm(out.Type(), all), ordered: all.Ordered, noun: "record", bare: !out.Stamped(), source: link.Of(got)}
	s.lines, err = recordLines(&out, all.Masks)
	if !s.ordered {
		slices.Sort(s.lines)
	}
	return s, err
}

// Len counts the records, or a transcript's lines.
func (s *Snapshot) Len() int { return len(s.lines) }

// Same reports whether nothing has changed between two snapshots of one output.
func (s *Snapshot) Same(other *Snapshot) bool {
	return s.form == other.form && slices.Equal(s.lines, other.lines)
}

func recordForm(t reflect.Type, o Option) string {
	form := show.TypeName(t) + " in any order"
	if o.Ordered {
		form = show.TypeName(t) + " in order"
	}
	separator := ", masking "
	for _, path := range slices.Compact(slices.Sorted(slices.Values(o.Masks))) {
		form, separator = form+separator+show.Value(path), ", "
	}
	return form
}

func recordLines(out *actual.Output, masks []string) ([]string, error) {
	mask, err := show.NewMask(out.Type(), masks)
	if err != nil || out.Len() == 0 {
		return nil, err
	}
	var printer show.Printer
	var buf []byte
	lines := make([]string, out.Len())
	for i := range lines {
		var whole bool
		if buf, whole = printer.Append(buf[:0], out.Reflect(i), mask); !whole {
			return nil, fmt.Errorf("record %d is longer than %d MiB or more than %d references deep; mask the large field",
				i+1, show.MaxBytes>>20, show.MaxDepth)
		}
		if at := out.Stamp(i).Time; !at.IsZero() {
			buf = show.AppendTime(append(buf, timeMark...), at)
		}
		lines[i] = string(buf)
	}
	return lines, mask.Unmet()
}

func takeTranscript(t Transcript, o Option) (*Snapshot, error) {
	if len(o.Masks) > 0 {
		return nil, errors.New("a mask cannot apply to a transcript, whose lines are already text; " +
			"give the pipeline fixed values, or store its sink with the mask")
	}
	lines := slices.Clone(t.TranscriptLines())
	for i, line := range lines {
		if fragile(line) {
			lines[i] = `\` + show.Value(line)
		}
	}
	return &Snapshot{form: "transcript", lines: lines, ordered: true, noun: "line", source: link.Of(t)}, nil
}

// fragile reports whether a line would not come back from a file as it went in.
func fragile(line string) bool {
	return line == "" || line[0] == '\\' || strings.TrimRight(line, blanks) != line || isConflictMark(line) ||
		!utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' })
}
