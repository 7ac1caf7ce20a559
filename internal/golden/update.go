package golden

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/internal/show"
)

const (
	variable    = "STREAMTEST_UPDATE"
	howToUpdate = "run the test with " + variable + "=1"
)

// Updating reports whether files are to be rewritten: STREAMTEST_UPDATE is true,
// or the test binary has an -update flag of its own that is.
func Updating() (bool, error) {
	if f := flag.Lookup("update"); f != nil && f.Value.String() == "true" {
		return true, nil
	}
	value := strings.TrimSpace(os.Getenv(variable)) // "set X=1 && ..." on Windows keeps the space
	if value == "" {
		return false, nil
	}
	on, err := strconv.ParseBool(value)
	if err != nil {
		return false, fmt.Errorf("%s is %q; set it to 1 to rewrite golden files, or to 0 to compare with them", variable, value)
	}
	return on, nil
}

// A Writer is who updates a file.
type Writer struct {
	// Name is for the message that another writer gets in a conflict.
	Name string
	// Retry, if set, identifies a writer that may replace what it wrote before.
	Retry string
}

// Update makes the file at path hold the snapshot, and says what it changed. A
// file that already passes is not touched, and the text is then "". It is an
// error if this test run has put other content at path.
func (s *Snapshot) Update(path string, by Writer) (changed string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	if path, err = realPath(path); err != nil {
		return "", err
	}
	data := s.encode()
	if err := claim(path, data, by); err != nil {
		return "", err
	}
	switch old, err := s.read(path); {
	case errors.Is(err, errMissing):
		changed = "created with " + show.Count(s.Len(), s.noun)
	case errors.As(err, new(damage)):
		changed = fmt.Sprintf("rewritten with %s, because %v", show.Count(s.Len(), s.noun), err)
	case err != nil:
		return "", err
	default:
		m := s.against(old)
		if m == nil {
			return "", nil
		}
		changed = "updated: " + m.describe(wording{"removed", "added", "kept"})
	}
	if err := replace(path, data); err != nil {
		// Windows refuses while another test is reading the file or storing the same.
		if m, unread := s.Compare(path); m != nil || unread != nil {
			return "", err
		}
	}
	return changed + s.why(), nil
}

// realPath gives all the names of one file the same spelling, and makes an update
// go through a symbolic link instead of replacing it. The folder must exist.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// replace gives path its new content at once, so that no reader sees a part.
func replace(path string, data []byte) error {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return publish(path, data, mode, os.Rename)
}

// publish writes data beside path, and has move give it that name.
func publish(path string, data []byte, mode os.FileMode, move func(from, to string) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".streamtest-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Close()); err != nil {
		return err
	}
	return move(f.Name(), path)
}
