package golden

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The flags that a user's package and Ginkgo would define.
var (
	_ = flag.Bool("update", false, "rewrite golden files")
	_ = flag.String("ginkgo.parallel.host", "", "stands in for Ginkgo's flag")
)

// isolate gives the test claims of its own, as a new run has.
func isolate(t testing.TB) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestUpdating(t *testing.T) {
	for value, want := range map[string]bool{"": false, "0": false, "false": false, "1": true, "true": true, "1 ": true} { //nolint:gocritic // the space is the case
		t.Setenv(variable, value)
		if on, err := Updating(); on != want || err != nil {
			t.Errorf("%q: got %v, %v", value, on, err)
		}
	}
	t.Setenv(variable, "no")
	if on, err := Updating(); on || err == nil {
		t.Errorf("no: got %v, %v", on, err)
	}
}

func TestAnUpdateSaysWhatItChanged(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	path := filepath.Join(dir, "file.golden")
	for _, c := range []struct {
		got  any
		want string
	}{
		{[]int{1, 2}, "created with 2 records"},
		{[]int{2, 1}, ""},
		{[]int{2, 3}, "updated: 1 removed, 1 added, 1 kept\n  removed  1\n  added    3"},
		{transcript{"a"}, "rewritten with 1 line, because the file holds (int in any order), but the test gives (transcript)"},
	} {
		isolate(t)
		before, _ := os.Stat(path)
		s := take(t, c.got)
		if changed, err := s.Update(path, Writer{}); changed != c.want || err != nil {
			t.Errorf("got %q, %v; want %q", changed, err, c.want)
		}
		if after, _ := os.Stat(path); c.want == "" && !after.ModTime().Equal(before.ModTime()) {
			t.Error("an unchanged file was written")
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || contentOf(t, path) != string(s.encode()) {
			t.Errorf("the folder has %v, and the file\n%s", entries, contentOf(t, path))
		}
	}
}

func TestAnUpdateKeepsANewerFormat(t *testing.T) {
	isolate(t)
	path := fileWith(t, mark+"2: new\n")
	if _, err := take(t, []int{1}).Update(path, Writer{}); err == nil || contentOf(t, path) != mark+"2: new\n" {
		t.Errorf("got %v, and\n%s", err, contentOf(t, path))
	}
}

func TestAnUpdateKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and permission bits")
	}
	isolate(t)
	target, alias := fileWith(t, "old"), filepath.Join(t.TempDir(), "alias")
	if err := os.Symlink(target, alias); err != nil {
		t.Fatal(err)
	}
	s := take(t, []int{1})
	_, err := s.Update(alias, Writer{})
	if info, _ := os.Stat(target); err != nil || contentOf(t, target) != string(s.encode()) || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, mode %v", err, info.Mode())
	}
	if _, err := take(t, []int{2}).Update(target, Writer{}); err == nil {
		t.Error("a second name for the file escaped its claim")
	}
}

func TestOfManyWritersOnlyThoseWithTheFirstContentPass(t *testing.T) {
	isolate(t)
	path := filepath.Join(t.TempDir(), "file.golden")
	var passed [2]atomic.Int32
	var wg sync.WaitGroup
	for i := range 20 {
		s := take(t, []int{i % 2})
		wg.Go(func() {
			if _, err := s.Update(path, Writer{Name: "TestFirst"}); err == nil {
				passed[i%2].Add(1)
			} else if !strings.Contains(err.Error(), "TestFirst has stored different content") {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for i := range passed {
		want := int32(0)
		if m, err := take(t, []int{i}).Compare(path); m == nil && err == nil {
			want = 10
		}
		if passed[i].Load() != want || passed[0].Load()+passed[1].Load() != 10 {
			t.Errorf("%d writers of %d passed, want %d", passed[i].Load(), i, want)
		}
	}
}

func TestAFileThatNeededNoChangeIsClaimedToo(t *testing.T) {
	isolate(t)
	first := take(t, []int{1})
	path := fileWith(t, string(first.encode()))
	if _, err := first.Update(path, Writer{}); err != nil {
		t.Fatal(err)
	}
	if _, err := take(t, []int{2}).Update(path, Writer{}); err == nil || contentOf(t, path) != string(first.encode()) {
		t.Errorf("got %v, and\n%s", err, contentOf(t, path))
	}
}

func TestAReaderNeverSeesPartOfAFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file that is open cannot be replaced")
	}
	isolate(t)
	versions := []*Snapshot{take(t, payments(3000)), take(t, payments(4000))}
	a, b := string(versions[0].encode()), string(versions[1].encode())
	path := fileWith(t, a)
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		defer done.Store(true)
		for i := range 20 {
			if _, err := versions[i%2].Update(path, Writer{Retry: "the same"}); err != nil {
				t.Error(err)
			}
		}
	})
	defer wg.Wait()
	for !done.Load() {
		if got := contentOf(t, path); got != a && got != b {
			t.Fatalf("read %d bytes", len(got))
		}
	}
}

func TestRunsOfSeveralProcesses(t *testing.T) {
	if value, path, isChild := strings.Cut(os.Getenv("GOLDEN_CHILD"), " "); isChild {
		if on, _ := Updating(); !on {
			t.Fatal("-update was not honoured")
		}
		if _, err := take(t, []string{value}).Update(path, Writer{Name: "writer " + value}); err != nil {
			t.Fatal(err)
		}
		return
	}
	isolate(t)
	path := filepath.Join(t.TempDir(), "file.golden")
	for _, c := range []struct{ host, value, stored, why string }{
		{"", "a", "a", "a first run"},
		{"", "b", "b", "a second run"},
		{"run1", "c", "c", "a parallel run"},
		{"run1", "c", "c", "another of its processes, which agrees"},
		{"run1", "d", "c", "another, which does not"},
		{"run2", "d", "d", "a second parallel run"},
	} {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-update", "-ginkgo.parallel.host="+c.host)
		cmd.Env = append(os.Environ(), variable+"=", "GORACE=atexit_sleep_ms=0", "GOLDEN_CHILD="+c.value+" "+path)
		out, err := cmd.CombinedOutput()
		refused := strings.Contains(string(out), "writer c has stored different content")
		if (err != nil) != refused || refused != (c.value != c.stored) || !strings.HasSuffix(contentOf(t, path), fmt.Sprintf("%q\n", c.stored)) {
			t.Errorf("%s: %v\n%s\n%s", c.why, err, out, contentOf(t, path))
		}
	}
}

func TestOnlyOldClaimsAreSwept(t *testing.T) {
	dir := t.TempDir()
	for name, age := range map[string]time.Duration{claimsPrefix + "old": 2 * claimsLife, claimsPrefix + "new": time.Hour, "other": 2 * claimsLife} {
		path, at := filepath.Join(dir, name), time.Now().Add(-age)
		if os.Mkdir(path, 0o700) != nil || os.Chtimes(path, at, at) != nil {
			t.Fatal("cannot make", path)
		}
	}
	sweep(dir)
	if left, _ := os.ReadDir(dir); len(left) != 2 || left[0].Name() != "other" || left[1].Name() != claimsPrefix+"new" {
		t.Errorf("left %v", left)
	}
}
