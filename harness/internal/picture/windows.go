package picture

import (
	"cmp"
	"slices"
	"sort"

	"github.com/streamtest/streamtest/harness/internal/trace"
	"github.com/streamtest/streamtest/testsink"
)

// band is a span of event time that one operator kept a window for, from one
// step to another. Keys whose windows ended alike share a band.
type band struct {
	Node  int      `json:"node"`
	Start int64    `json:"start"`
	End   int64    `json:"end"`
	From  int      `json:"from"`
	To    int      `json:"to"` // 0 if it was waiting when the run ended
	Fate  fate     `json:"fate"`
	Keys  []string `json:"keys"` // the first few
	Count int      `json:"count"`
}

// fate is how a band ends, as the page words it.
type fate string

const (
	waiting fate = "still waiting"
	fired   fate = "fired"
	passed  fate = "passed by the watermark"
	merged  fate = "grew into a longer session"
	lost    fate = "interrupted by a crash"
)

// window is one key's window, while its bounds stay the same.
type window struct {
	node       int
	key        string
	start, end int64
	from, to   int
	fate       fate
}

type owner struct {
	node int
	key  string
}

type rise struct {
	at   int64
	step int
}

// windows follows the event-time windows of a run. A trace does not say when one
// closes, so a window counts as over once the watermark has passed its end.
type windows struct {
	all   []*window
	live  map[owner][]*window // since the last crash, by start and then by end
	rises map[int][]rise      // each node's watermarks since the last crash

	restarted int      // the index in all of the first window since the last crash
	savedAt   int      // the step of the last checkpoint
	saved     []window // those waiting at that step, if known
	known     bool
}

func (ws *windows) watermark(node int, at int64, step int) {
	if ws.rises == nil {
		ws.rises = map[int][]rise{}
	}
	ws.rises[node] = append(ws.rises[node], rise{at, step})
}

func find(list []*window, start, end int64) (int, bool) {
	return sort.Find(len(list), func(i int) int { return cmp.Or(cmp.Compare(start, list[i].start), cmp.Compare(end, list[i].end)) })
}

func (ws *windows) open(e trace.Event, step int) {
	if placed(e) {
		ws.add(window{node: e.Node, key: e.Key, start: e.Start, end: e.End}, step)
	}
}

func (ws *windows) add(w window, step int) {
	if ws.live == nil {
		ws.live = map[owner][]*window{}
	}
	w.from, w.to, w.fate = step, 0, waiting
	o := owner{w.node, w.key}
	i, _ := find(ws.live[o], w.start, w.end)
	ws.all, ws.live[o] = append(ws.all, &w), slices.Insert(ws.live[o], i, &w)
}

// merge ends the key's sessions within the event's, and opens that.
func (ws *windows) merge(e trace.Event, step int) {
	o := owner{e.Node, e.Key}
	list := ws.live[o]
	first, _ := find(list, e.Start, e.Start)
	last := first
	for ; last < len(list) && list[last].end <= e.End; last++ {
		ws.end(list[last], merged, step)
	}
	if last > first {
		ws.live[o] = slices.Delete(list, first, last)
	}
	ws.open(e, step)
}

// fire ends a window's band, or makes it longer if the firing is late.
func (ws *windows) fire(e trace.Event, step int) {
	if testsink.Timing(e.Timing) == testsink.Early {
		return
	}
	list := ws.live[owner{e.Node, e.Key}]
	i, _ := find(list, e.Start, e.End)
	// Keys that print alike each have a window here, and each firing ends one.
	for j := i; j < len(list) && list[j].start == e.Start && list[j].end == e.End; j++ {
		if w := list[j]; w.fate == waiting || testsink.Timing(e.Timing) == testsink.Late {
			w.to, w.fate = step, fired
			return
		}
	}
}

// end gives a window its fate, unless it has one or the watermark has passed it.
func (ws *windows) end(w *window, f fate, step int) {
	if w.fate != waiting {
		return
	}
	w.to, w.fate = step, f
	rises := ws.rises[w.node]
	if i := sort.Search(len(rises), func(i int) bool { return rises[i].at >= w.end-1 }); i < len(rises) {
		w.to, w.fate = max(rises[i].step, w.from), passed
	}
}

// checkpoint notes the step to which a crash goes back.
func (ws *windows) checkpoint(step int) { ws.saved, ws.savedAt, ws.known = nil, step, false }

// crash ends every window, and opens again those that the checkpoint held.
func (ws *windows) crash(step int) {
	ws.endAll(lost, step)
	for _, w := range ws.all[ws.restarted:] {
		if !ws.known && w.from < ws.savedAt && w.to > ws.savedAt {
			ws.saved = append(ws.saved, *w)
		}
	}
	ws.live, ws.rises, ws.restarted, ws.known = nil, nil, len(ws.all), true
	// Crashes times windows is not bounded by the trace's length.
	for _, w := range ws.saved[:min(len(ws.saved), max(MaxEvents-len(ws.all), 0))] {
		ws.add(w, step)
	}
}

func (ws *windows) endAll(f fate, step int) {
	for _, list := range ws.live {
		for _, w := range list {
			ws.end(w, f, step)
		}
	}
}

// bands ends the run.
func (ws *windows) bands() []band {
	const mostKeys = 5
	ws.endAll(waiting, 0)
	bands, index := []band{}, map[window]int{}
	for _, w := range ws.all {
		alike := window{node: w.node, start: w.start, end: w.end, to: w.to, fate: w.fate}
		i, ok := index[alike]
		if !ok {
			i, index[alike] = len(bands), len(bands)
			bands = append(bands, band{Node: w.node, Start: w.start, End: w.end, From: w.from, To: w.to, Fate: w.fate})
		}
		b := &bands[i]
		if b.Count++; len(b.Keys) < mostKeys {
			b.Keys = append(b.Keys, w.key)
		}
	}
	return bands
}
