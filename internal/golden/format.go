package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/internal/textfile"
)

const (
	mark     = "# streamtest golden v"
	version  = 1
	timeMark = " at "
	// blanks mean nothing at the end of a line, where Git and editors change them.
	blanks = " \t\r"
)

// A damage is a fault in a file that an update mends.
type damage string

func (d damage) Error() string { return string(d) }

const errMissing damage = "the file does not exist"

// encode returns the snapshot's file.
func (s *Snapshot) encode() []byte {
	header := fmt.Sprintf("%s%d: %s", mark, version, s.form)
	return []byte(strings.Join(slices.Concat([]string{header}, s.lines, []string{""}), "\n"))
}

// read returns the lines of the file at path, if it has the snapshot's form.
func (s *Snapshot) read(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errMissing
	}
	if err != nil {
		return nil, err
	}
	return s.decode(data)
}

func (s *Snapshot) decode(data []byte) ([]string, error) {
	text, err := textfile.Decode(string(data))
	if err != nil {
		return nil, damage(err.Error())
	}
	header, body, _ := strings.Cut(strings.TrimLeft(text, blanks+"\n"), "\n")
	if err := s.checkHeader(strings.TrimRight(header, blanks)); err != nil {
		return nil, err
	}
	lines := make([]string, 0, strings.Count(body, "\n")+1)
	for line := range strings.SplitSeq(body, "\n") {
		if isConflictMark(line) {
			return nil, damage("the file has an unresolved merge conflict")
		}
		if line = strings.TrimRight(line, blanks); s.noun == "record" {
			line = strings.TrimLeft(line, blanks)
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	if s.bare && slices.ContainsFunc(lines, hasTime) {
		return nil, damage("the file holds records with their times, but the test gives values without (pass the sink, not its Values)")
	}
	return lines, nil
}

func (s *Snapshot) checkHeader(header string) error {
	rest, marked := strings.CutPrefix(header, mark)
	number, form, _ := strings.Cut(rest, ": ")
	switch v, err := strconv.Atoi(number); {
	case !marked || err != nil || v < 1:
		return damage(fmt.Sprintf("the file does not start with %q", mark+strconv.Itoa(version)))
	case v > version:
		return fmt.Errorf("the file has version %d of the format, and this streamtest knows only %d; upgrade streamtest", v, version)
	case form != s.form:
		return damage(fmt.Sprintf("the file holds (%s), but the test gives (%s)", clip(form), s.form))
	}
	return nil
}

func isConflictMark(line string) bool { return strings.HasPrefix(line, "<<<<<<<") }

// hasTime reports whether a record's line ends in a time. A value can have
// " at " only inside quotes, which a time never has.
func hasTime(line string) bool {
	return strings.Contains(line[strings.LastIndexByte(line, '"')+1:], timeMark) && !strings.ContainsAny(line[len(line)-1:], "})]")
}
