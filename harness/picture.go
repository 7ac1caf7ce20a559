package harness

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/streamtest/streamtest/harness/internal/driver"
	"github.com/streamtest/streamtest/harness/internal/inspect"
	"github.com/streamtest/streamtest/harness/internal/picture"
	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/harness/internal/trace"
)

const pictureVariable = "STREAMTEST_PICTURE"

// Picture writes the run to path when the test ends, passed or failed, as one
// HTML page: the pipeline with its counts, the steps against event time, each
// service against the clock, and what each step caused. It makes the folders and
// replaces the file.
//
// Without this option, STREAMTEST_PICTURE=1 writes the page for each test that
// fails, and logs where. Inside [Explore], either draws only the schedule that
// is reported as failing, or that STREAMTEST_SCHEDULE replays.
func Picture(path string) Option {
	return Option{func(s *settings) (err error) {
		if path == "" {
			return errors.New(`Picture: the path is empty; pass one such as "run.html"`)
		}
		s.picture, err = filepath.Abs(path)
		return err
	}}
}

// planPicture reports whether the run may be drawn, and if so has it recorded.
// final is explore.Of's.
func (s *settings) planPicture(t Reporter, final bool) bool {
	if s.Explorer != nil && !final {
		return false
	}
	if s.picture == "" {
		value := strings.TrimSpace(os.Getenv(pictureVariable))
		if value == "" {
			return false
		}
		on, err := strconv.ParseBool(value)
		if err != nil {
			t.Helper()
			t.Fatalf("harness: New: %s is %q; set it to 1 to draw the tests that fail, or to 0", pictureVariable, value)
		}
		if !on {
			return false
		}
	}
	if s.Trace == nil {
		s.Trace = &trace.Run{}
	}
	s.Trace.Limit = picture.MaxEvents
	return true
}

// drawLast has the picture written when the test ends: to path, or if that is
// "" to a new file if the test has failed. It is a cleanup of its own, to run
// after the harness's, which may fail the test and under Ginkgo then stops.
func drawLast(t Reporter, rt *driver.Driver, path string) {
	t.Helper()
	t.Cleanup(func() {
		t.Helper()
		if path == "" && !t.Failed() {
			return
		}
		test := picture.Test{Name: t.Name(), Failed: t.Failed(), Why: inspect.Pipeline{Driver: rt}.Why()}
		var page []byte
		rt.Inspect(func() {
			rt.EndTrace()
			page = picture.Page(test, rt.Trace)
		})
		if written, err := writePicture(t, path, page); err != nil {
			t.Errorf("harness: cannot write the picture: %v", err)
		} else {
			t.Logf("harness: a picture of the run is in %s", written)
		}
	})
}

func writePicture(t Reporter, path string, page []byte) (string, error) {
	if path != "" {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return "", err
		}
		return path, os.WriteFile(path, page, 0o666)
	}
	f, err := os.CreateTemp(artifactDir(t), fmt.Sprintf("streamtest-%.60s-*.html", strings.Map(fileRune, t.Name())))
	if err != nil {
		return "", err
	}
	_, err = f.Write(page)
	return f.Name(), errors.Join(err, f.Close())
}

// fileRune keeps what every file system and terminal takes in a name.
func fileRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

// artifactDir is the test's artifact folder, or "" if it has none that outlives it.
func artifactDir(t step.TB) string {
	t = step.Outermost(t)
	keeper, ok := t.(interface{ ArtifactDir() string })
	// Without -artifacts, package testing answers with a TempDir, which it deletes.
	_, temporary := t.(interface{ TempDir() string })
	if kept := flag.Lookup("test.artifacts"); !ok || temporary && (kept == nil || kept.Value.String() != "true") {
		return ""
	}
	return keeper.ArtifactDir()
}
