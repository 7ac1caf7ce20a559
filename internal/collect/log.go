// Package collect stores a sink's records. Writers fill chunks of their own
// without a lock and publish a step's records together.
package collect

import (
	"slices"
	"sync"

	"github.com/streamtest/streamtest/internal/grow"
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
	last    *Writer[T] // who published the last run
	waiters []*waiter
	own     Writer[T] // for Add, under mu
}

// Linked returns an empty log that source feeds.
func Linked[T any](source link.Source) *Log[T] {
	return &Log[T]{handle: link.To(source)}
}

// Add publishes one record. Any goroutine may call it.
func (l *Log[T]) Add(v T, stamp Stamp) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.own.Port(0)(v, stamp)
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
	if room := cap(l.runs) - len(l.runs); len(w.sealed) > room {
		l.runs = slices.Grow(l.runs, max(len(w.sealed)+1, len(l.runs)))
	}
	for i, run := range w.sealed {
		l.appendLocked(w, run)
		w.sealed[i], w.continues = Run[T]{}, false
	}
	w.sealed = w.sealed[:0]
	l.appendLocked(w, w.open())
	w.from, w.continues = len(w.chunk), true
	for _, waiting := range l.waiters {
		if l.size >= waiting.size && len(waiting.enough) == 0 {
			waiting.enough <- struct{}{}
		}
	}
}

func (l *Log[T]) appendLocked(w *Writer[T], run Run[T]) {
	l.size += len(run.Entries)
	if w.continues && l.last == w {
		tail := &l.runs[len(l.runs)-1]
		tail.Entries = tail.Entries[:len(tail.Entries)+len(run.Entries)]
		return
	}
	l.runs, l.last = grow.Append(l.runs, run), w
}

// Len counts the published records.
func (l *Log[T]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.size
}

// Await blocks until the log has n records or done is closed. Each call has a
// channel of its own, which it takes away again, since one made in a synctest
// bubble must not be touched after the bubble has ended.
func (l *Log[T]) Await(n int, done <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size >= n {
		return
	}
	w := &waiter{n, make(chan struct{}, 1)}
	l.waiters = append(l.waiters, w)
	l.mu.Unlock()
	select {
	case <-w.enough:
	case <-done:
	}
	l.mu.Lock()
	l.waiters = slices.DeleteFunc(l.waiters, func(other *waiter) bool { return other == w })
}

type waiter struct {
	size   int
	enough chan struct{}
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
