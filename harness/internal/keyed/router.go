package keyed

import (
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/valve"
	"github.com/streamtest/streamtest/internal/show"
)

// Stream is a stream with the function that keys its records.
type Stream[K comparable, T any] struct {
	From flow.Streamer[T]
	Key  func(T) K
}

// Router brings each record of an operator's inputs to its key's subtask.
type Router[K comparable] struct {
	Node *flow.Node
	// ordinals deal keys out in the order first seen, which no hash seed
	// changes. They are not kept at parallelism 1.
	ordinals map[K]int
	sorters  []*sorter[K] // in batch mode
}

// Subtask is the one that holds a key.
func (r *Router[K]) Subtask(key K) int {
	width := r.Node.Runtime.Parallelism
	if width == 1 {
		return 0
	}
	ordinal, ok := r.ordinals[key]
	if !ok {
		checkKey(r.Node, key)
		if r.ordinals == nil {
			r.ordinals = map[K]int{}
		}
		ordinal = len(r.ordinals)
		r.ordinals[key] = ordinal
	}
	return int(uint32(ordinal) % uint32(width))
}

// Timed is a Store of any type.
type Timed interface {
	advance(watermark int64)
	endKey()
}

// Drive has a subtask's watermarks fire the timers of its stores before they
// move on. It must come before the subtask's inlets are bound.
func (r *Router[K]) Drive(s *flow.Subtask, stores ...Timed) {
	var sorted *sorter[K]
	if r.Node.Runtime.Batch {
		sorted = &sorter[K]{node: r.Node, groups: map[K]int32{}}
		r.sorters = append(r.sorters, sorted)
	}
	s.OnSignal = func(signal valve.Signal) {
		if signal.Kind == valve.Watermark {
			if sorted != nil {
				sorted.release(s, stores)
			}
			for _, st := range stores {
				st.advance(signal.At)
			}
		}
		s.Forward(signal)
	}
}

// Explain reports the records that batch mode has yet to release.
func (r *Router[K]) Explain(report *flow.Report) {
	held := 0
	for _, s := range r.sorters {
		held += len(s.entries)
	}
	if held > 0 {
		report.Section("holds %s until all its inputs have ended, as it runs in batch mode", show.Count(held, "record"))
		report.Line("close them, or call Finish")
	}
}

// Inlet is a keyed input.
type Inlet[K comparable, T any] struct {
	Key    func(T) K
	router *Router[K]
	inlet  flow.Inlet[T]
}

// Init makes the inlet, which must not move afterwards, the operator's next input.
func (in *Inlet[K, T]) Init(r *Router[K], from Stream[K, T]) {
	in.Key, in.router = from.Key, r
	in.inlet.Init(r.Node, from.From, in.route)
}

func (in *Inlet[K, T]) route(v T) int {
	done := false
	defer flow.BlameUnless(&done, in.router.Node, v)
	subtask := in.router.Subtask(in.Key(v))
	done = true
	return subtask
}

// Bind says what a subtask does with this input's records.
func (in *Inlet[K, T]) Bind(s *flow.Subtask, port flow.Emit[T]) {
	if in.router.sorters != nil {
		port = sortBefore(in.router.sorters[s.Index], in.Key, port)
	}
	in.inlet.Bind(s, port)
}

// BlameUnless is flow.BlameUnless for a keyed record.
func (in *Inlet[K, T]) BlameUnless(done *bool, v T) {
	if !*done {
		in.blame(v)
	}
}

// blame names the record and, unless it is the key function that fails, its key.
func (in *Inlet[K, T]) blame(v T) {
	doing := "on record " + show.Brief(v)
	defer func() {
		_ = recover() // the key function's second panic; the first goes on
		in.router.Node.Blame(doing)
	}()
	doing = "key " + show.Brief(in.Key(v)) + ", " + doing
}
