// Package collect stores a sink's records. Writers fill chunks of their own
// without a lock and publish a step's records together.
package collect

import (
	"slices"
	"sync"

	"github.com/streamtest/streamtest/internal/link"
)

type handle = link.Handle

// Log is the published content of a sink. The zero value is empty and ready.
type Log[T any] struct {
	handle
	mu      sync.Mutex
	parts   []Part[T]
	size    int
	last    *Writer[T] // who published the last part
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
	for _, part := range w.full {
		l.appendLocked(w, part)
	}
	l.appendLocked(w, w.open)
	w.full, w.open.from = nil, len(w.open.chunk)
	for _, waiting := range l.waiters {
		if l.size >= waiting.size && len(waiting.enough) == 0 {
			waiting.enough <- struct{}{}
		}
	}
}

func (l *Log[T]) appendLocked(w *Writer[T], part Part[T]) {
	l.size += len(part.chunk) - part.from
	if part.from > 0 && l.last == w { // it goes on from the last part
		tail := &l.parts[len(l.parts)-1]
		tail.chunk = tail.chunk[:len(part.chunk)]
		if len(part.marks) != len(tail.marks) {
			tail.marks = part.marks
		}
		return
	}
	l.parts, l.last = append(l.parts, part), w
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

// Read calls f with the published parts and the number of entries in them,
// which then leave the log if take is set. f must not keep or change the parts.
func (l *Log[T]) Read(take bool, f func(parts []Part[T], size int)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f(l.parts, l.size)
	if take {
		l.parts, l.size, l.last = nil, 0, nil
	}
}
