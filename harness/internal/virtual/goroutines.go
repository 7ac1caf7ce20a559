package virtual

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/streamtest/streamtest/harness/internal/site"
)

// Goroutine is what a stack dump shows of one.
type Goroutine struct {
	// ID is its number, as Own gives it.
	ID string

	text    string // its part of the dump
	state   string
	durable bool
	frames  []runtime.Frame // innermost first
	creator runtime.Frame
}

// Goroutines prints as indented lines that hold no ids or addresses.
type Goroutines []Goroutine

var header = regexp.MustCompile(`^goroutine (\d+) [^\[]*\[([^,\]]+).*, synctest bubble (\d+)`)

// Own returns the numbers, in stack dumps, of the calling goroutine and of its bubble.
func Own() (id, bubble string) {
	buf := make([]byte, 128)
	m := header.FindStringSubmatch(string(buf[:runtime.Stack(buf, false)]))
	if m == nil {
		return "", ""
	}
	return m[1], m[3]
}

// dumpSize is how much room the last dump needed, since each try stops the world.
var dumpSize atomic.Int64

func dump() string {
	for size := max(1<<15, 2*int(dumpSize.Load())); ; size *= 4 {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size {
			dumpSize.Store(int64(n))
			return string(buf[:n])
		}
	}
}

var active = regexp.MustCompile(`^goroutine \d+ [^\[]*\[(running|runnable|syscall|IO wait|sleep[,\]])`)

// othersActive reports whether any goroutine but the first, which made the dump, is
// working or will be without another's help.
func othersActive(dump string) bool {
	return slices.ContainsFunc(strings.Split(dump, "\n\n")[1:], active.MatchString)
}

func parse(dump, bubble string) (all Goroutines) {
	for text := range strings.SplitSeq(dump, "\n\n") {
		first, _, _ := strings.Cut(text, "\n")
		first, _, _ = strings.Cut(first, " labels:")
		if !strings.Contains(first, "synctest bubble "+bubble) {
			continue
		}
		m := header.FindStringSubmatch(first)
		if m == nil || m[3] != bubble {
			continue
		}
		g, lines := Goroutine{ID: m[1], text: text}, strings.Split(text, "\n")
		g.state, g.durable = strings.CutSuffix(strings.Replace(m[2], " (scan)", "", 1), " (durable)")
		for i := 2; i < len(lines) && g.creator.Function == ""; i++ {
			if !strings.HasPrefix(lines[i], "\t") {
				continue
			}
			if call, created := strings.CutPrefix(lines[i-1], "created by "); created {
				call, _, _ = strings.Cut(call, " in goroutine ")
				g.creator = frame(call, lines[i])
			} else {
				g.frames = append(g.frames, frame(call[:max(strings.LastIndex(call, "("), 0)], lines[i]))
			}
		}
		all = append(all, g)
	}
	return all
}

// frame reads a place such as "\t/src/a.go:12 +0x1d".
func frame(function, place string) runtime.Frame {
	colon := max(strings.LastIndex(place, ":"), 1)
	number, _, _ := strings.Cut(place[min(colon+1, len(place)):], " ")
	line, _ := strconv.Atoi(number)
	return runtime.Frame{Function: function, File: place[1:colon], Line: line}
}

func (g Goroutine) busy() bool {
	return g.state == "running" || g.state == "runnable" || g.state == "preempted" || strings.HasPrefix(g.state, "GC ")
}

func (g Goroutine) stuck() bool { return !g.durable && !g.busy() }

// Locking reports whether it waits for a mutex.
func (g Goroutine) Locking() bool { return strings.Contains(g.state, "Mutex") }

// Sleeps reports whether it is in time.Sleep.
func (g Goroutine) Sleeps() bool { return g.state == "sleep" }

// Receives reports whether it waits for a channel, which may be a timer's.
func (g Goroutine) Receives() bool { return g.state == "select" || g.state == "chan receive" }

// Place is the user's lines on its stack, as one string to compare.
func (g Goroutine) Place() string {
	var place strings.Builder
	for _, f := range g.frames {
		if users(f) {
			fmt.Fprintf(&place, "%s:%d ", f.File, f.Line)
		}
	}
	return place.String()
}

// Calls reports whether a function whose name holds part is on the stack, or started it.
func (g Goroutine) Calls(part string) bool {
	named := func(f runtime.Frame) bool { return strings.Contains(f.Function, part) }
	return named(g.creator) || slices.ContainsFunc(g.frames, named)
}

// Users reports whether the goroutine runs, or was started by, the user's code.
func (g Goroutine) Users() bool { return users(g.creator) || slices.ContainsFunc(g.frames, users) }

// UsersLine returns the first of the user's lines among callers, or "".
func UsersLine(callers []uintptr) string {
	for f := range site.Frames(callers) {
		if users(f) && !library(f) {
			return site.Place(f)
		}
	}
	return ""
}

// InLibrary reports whether it is in the code of a module that the user's depends on.
func (g Goroutine) InLibrary() bool {
	i := slices.IndexFunc(g.frames, users)
	return i >= 0 && library(g.frames[i])
}

// library goes by the version that the module cache puts in a path.
func library(f runtime.Frame) bool {
	return strings.Contains(f.File, "@v") || strings.Contains(f.File, "/vendor/")
}

// users leaves out the standard library too, whose lines say little.
func users(f runtime.Frame) bool {
	if f.Function == "" || !site.Users(f) {
		return false
	}
	pc := reflect.ValueOf(runtime.Stack).Pointer()
	file, _ := runtime.FuncForPC(pc).FileLine(pc)
	if root := path.Dir(path.Dir(file)); root != "." {
		return !strings.HasPrefix(f.File, root+"/")
	}
	// With -trimpath, files are named by import path.
	first, _, _ := strings.Cut(f.File, "/")
	return strings.Contains(first, ".") || strings.HasSuffix(f.File, "_test.go") || strings.HasPrefix(f.Function, "main.") || slices.Contains(moduleRoots(), first)
}

// moduleRoots returns the first element of the path of each module in the program. One that
// is never published need have no dot there.
var moduleRoots = sync.OnceValue(func() (roots []string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			root, _, _ := strings.Cut(m.Path, "/")
			roots = append(roots, root, root+"@"+m.Version)
		}
	}
	return roots
})

func (g Goroutine) String() string {
	const most = 3
	frames := slices.DeleteFunc(slices.Clone(g.frames), func(f runtime.Frame) bool { return !users(f) })
	var places []string
	for i, f := range frames {
		if i < most-1 || i == len(frames)-1 {
			places = append(places, path.Base(f.Function)+" ("+site.Place(f)+")")
		}
	}
	text := g.state
	switch {
	case g.busy() && len(frames) > 0: // its line differs from run to run
		f := frames[len(frames)-1]
		text = fmt.Sprintf("running in %s (%s)", path.Base(f.Function), path.Base(f.File))
	case len(places) > 0:
		text += " in " + strings.Join(places, ", called from ")
	case !g.Users():
		text += " on behalf of a stage or a library"
	}
	if users(g.creator) {
		text += ", started at " + site.Place(g.creator)
	}
	return text
}

// Where returns those for which keep is true.
func (all Goroutines) Where(keep func(Goroutine) bool) Goroutines {
	return slices.DeleteFunc(slices.Clone(all), func(g Goroutine) bool { return !keep(g) })
}

// String starts each line with a line break. The goroutines that the harness
// started come first, since the others are their doing.
func (all Goroutines) String() string {
	const most = 8
	counts := map[string]int{}
	var groups [2][]string
	for _, g := range all {
		line, group := g.String(), 0
		if users(g.creator) {
			group = 1
		}
		if counts[line]++; counts[line] == 1 {
			groups[group] = append(groups[group], line)
		}
	}
	slices.Sort(groups[0])
	slices.Sort(groups[1])
	var b strings.Builder
	left := len(all)
	for i, line := range slices.Concat(groups[:]...) {
		if i == most {
			fmt.Fprintf(&b, "\n  and %d more", left)
			break
		}
		b.WriteString("\n  " + line)
		if left -= counts[line]; counts[line] > 1 {
			fmt.Fprintf(&b, " (%d goroutines)", counts[line])
		}
	}
	return b.String()
}
