package clock

import (
	"context"
	"sync"
	"time"
)

// WithTimeout returns WithDeadline(parent, m.Now().Add(d)).
func (m *Manual) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return m.WithDeadline(parent, m.Now().Add(d))
}

// WithDeadline returns a context that ends with [context.DeadlineExceeded]
// when the clock reaches t, unless it or its parent is cancelled first. It and
// the contexts derived from it have ended by the time that Advance returns.
func (m *Manual) WithDeadline(parent context.Context, t time.Time) (context.Context, context.CancelFunc) {
	root := &trigger{Context: parent, deadline: t, done: make(chan struct{})}
	if sooner, ok := parent.Deadline(); ok && sooner.Before(t) {
		root.deadline = sooner
	}
	inner, cancel := context.WithCancel(root)
	expire := func() { root.end(context.DeadlineExceeded) }
	timer := m.line().Func(expire)
	if parent.Err() != nil || !timer.SetAt(t) {
		expire()
		return inner, cancel
	}
	unwatch := context.AfterFunc(parent, func() {
		timer.Stop()
		root.follow()
	})
	return deadlineContext{inner, root}, func() {
		timer.Stop()
		unwatch()
		root.follow()
		cancel()
	}
}

// deadlineContext looks at the parent whenever it is asked, because package
// context announces a parent's end only on another goroutine.
type deadlineContext struct {
	context.Context
	root *trigger
}

func (c deadlineContext) Done() <-chan struct{} {
	c.root.follow()
	return c.Context.Done()
}

func (c deadlineContext) Err() error {
	c.root.follow()
	return c.Context.Err()
}

// trigger stands between the user's parent and one standard context. A
// CancelFunc can only give context.Canceled, but a child takes whatever error
// its parent ends with, and hands it on to its own children.
type trigger struct {
	context.Context
	deadline time.Time
	done     chan struct{}
	once     sync.Once
	err      error  // set before done is closed
	endChild func() // set while the child is made
}

func (t *trigger) Deadline() (time.Time, bool) { return t.deadline, true }
func (t *trigger) Done() <-chan struct{}       { return t.done }

func (t *trigger) Err() error {
	select {
	case <-t.done:
		return t.err
	default:
		return nil
	}
}

// AfterFunc is how package context attaches the child.
func (t *trigger) AfterFunc(f func()) (stop func() bool) {
	t.endChild = f
	return func() bool { return t.Err() == nil }
}

// follow ends the trigger if the parent has ended.
func (t *trigger) follow() {
	if err := t.Context.Err(); err != nil {
		t.end(err)
	}
}

// end ends the child with err, or with the parent's error if that came first.
func (t *trigger) end(err error) {
	if first := t.Context.Err(); first != nil {
		err = first
	}
	t.once.Do(func() {
		t.err = err
		close(t.done)
		t.endChild()
	})
}
