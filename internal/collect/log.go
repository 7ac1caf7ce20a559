// Package collect stores a sink's records. Writers fill chunks of their own
// without a lock and publish a step's records together.
package collect

import (
	"sync"

	"github.com/streamtest/streamtest/internal/link"
)

// Entry is a stored value with its event time.
type Entry[T any] struct {
	Value T
	At    int64
}

// Run is consecutive entries that differ only in value and time.
type Run[T any] struct {
	Entries []Entry[T]
	Origin  *Origin
	Subtask int
}

type handle = link.Handle

// Log is the published content of a sink. The zero value is empty and ready.
type Log[T any] struct {
	handle
	mu      sync.Mutex
	runs    []Run[T]
	size    int
	last    *Writer[T]    // who published the last run
	changed chan struct{} // closed at the next publication; nil if nobody waits
	own     Writer[T]     // for Add, under mu
}

// Linked returns an empty log that source feeds.
func Linked[T any](source link.Source) *Log[T] {
	return &Log[T]{handle: link.To(source)}
}

// Add publishes one record. Any goroutine may call it.
func (l *Log[T]) Add(v T, stamp Stamp) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.own.Write(v, stamp, 0)
	l.publishLocked(&l.own)
}

// Publish moves what w has written since its last call into the log.
func (l *Log[T]) Publish(w *Writer[T]) {
	if w.Pending() {
		l.mu.Lock()
		l.publishLocked(w)
		l.mu.Unlock()
	}
}

func (l *Log[T]) publishLocked(w *Writer[T]) {
	for i, run := range w.sealed {
		l.appendLocked(w, run)
		w.sealed[i], w.continues = Run[T]{}, false
	}
	w.sealed = w.sealed[:0]
	l.appendLocked(w, w.open())
	w.from, w.continues = len(w.chunk), true
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *Log[T]) appendLocked(w *Writer[T], run Run[T]) {
	l.size += len(run.Entries)
	if w.continues && l.last == w {
		tail := &l.runs[len(l.runs)-1]
		tail.Entries = tail.Entries[:len(tail.Entries)+len(run.Entries)]
		return
	}
	l.runs, l.last = append(l.runs, run), w
}

// Len counts the published records.
func (l *Log[T]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size
}

// Watch is Len, with a channel that is closed when more records come.
func (l *Log[T]) Watch() (int, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.size, l.changed
}

// Read calls f with the published runs and the number of entries in them,
// which then leave the log if take is set. f must not keep or change the runs.
func (l *Log[T]) Read(take bool, f func(runs []Run[T], size int)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f(l.runs, l.size)
	if take {
		l.runs, l.size, l.last = nil, 0, nil
	}
}
