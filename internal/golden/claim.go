package golden

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// A test run may be several processes, so its claims are files: one for each
// golden file that it updates, in a temporary folder named after the run.
const (
	claimsPrefix = "streamtest-claims-"
	// claimsLife is when a run is surely over. Nothing tells a library so sooner.
	claimsLife = 24 * time.Hour
)

// started tells this process from an earlier one with the same id.
var started = time.Now().UnixNano()

type claimed struct {
	Content string // its digest
	By      Writer
}

// claim notes that this run stores data at path, unless it has stored other data.
func claim(path string, data []byte, by Writer) error {
	dir := filepath.Join(os.TempDir(), claimsPrefix+digest([]byte(runID())))
	if err := os.Mkdir(dir, 0o700); err == nil {
		sweep(filepath.Dir(dir))
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		path = strings.ToLower(path)
	}
	file, mine := filepath.Join(dir, digest([]byte(path))), claimed{digest(data), by}
	first, err := firstClaim(file, mine)
	switch {
	case err != nil:
		return fmt.Errorf("cannot note the update in the temporary folder: %w", err)
	case first.Content == mine.Content:
		return nil
	case by.Retry != "" && first.By.Retry == by.Retry:
		return replace(file, mine.encode())
	}
	return fmt.Errorf("%s has stored different content here in this run; "+
		"give each output its own file or, if the two should be equal, mask what varies", first.By.Name)
}

// firstClaim stores c in file unless a claim is there, and returns the one that is.
func firstClaim(file string, c claimed) (first claimed, err error) {
	// Unlike a rename, a link fails if the name is taken.
	if err := publish(file, c.encode(), 0o600, os.Link); !errors.Is(err, fs.ErrExist) {
		return c, err
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &first)
	}
	return first, err
}

func (c claimed) encode() []byte {
	data, _ := json.Marshal(c) // strings always encode
	return data
}

// runID is shared by the processes of one ginkgo -p run, which have one parent
// and report to one port. Any other process is a run of its own.
func runID() string {
	if host := flag.Lookup("ginkgo.parallel.host"); host != nil && host.Value.String() != "" {
		return fmt.Sprintln(os.Getppid(), host.Value, os.Args[0])
	}
	return fmt.Sprintln(os.Getpid(), started)
}

// sweep removes the claims of runs long over.
func sweep(temp string) {
	entries, _ := os.ReadDir(temp)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), claimsPrefix) {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > claimsLife {
			_ = os.RemoveAll(filepath.Join(temp, e.Name())) // it may be another user's
		}
	}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:16])
}
