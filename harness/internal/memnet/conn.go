package memnet

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// BufferSize is how many bytes can be on their way in one direction.
const BufferSize = 1 << 20

// A Gate has a say in what a connection sends and receives.
type Gate interface {
	// Sending is called for each Write, and Receiving for each Read that has bytes
	// to return. Each returns nil to let the call go ahead. Receiving must not block.
	Sending(data []byte) Passage
	Receiving() Passage
}

// A Passage calls do, or returns an error without calling it, which resets the
// connection. It gives up when ctx ends, as it does at the deadline and on Close.
type Passage func(ctx context.Context, deadline time.Time, do func()) error

// Conn is one end of a connection, and a [net.Conn].
type Conn struct {
	// Gate may be set before the first Read or Write.
	Gate Gate

	*link
	peer  *Conn
	local net.Addr

	inbox            bytes.Buffer
	reading, writing direction
	closed           bool
}

// link is what the two ends share. Its mutex guards both.
type link struct {
	mu      sync.Mutex
	changed sync.Cond
	reset   bool
}

// direction is the state of one end's reads, or of its writes.
type direction struct {
	deadline time.Time
	busy     bool // a call is under way, and the next waits for it
	shut     bool
}

func newPair(from, to net.Addr) (client, server *Conn) {
	l := new(link)
	l.changed.L = &l.mu
	client, server = &Conn{link: l, local: from}, &Conn{link: l, local: to}
	client.peer, server.peer = server, client
	return client, server
}

// Read returns what has arrived, even if the connection has since been reset.
func (c *Conn) Read(p []byte) (n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.begin(&c.reading); err != nil {
		return 0, c.opError("read", err)
	}
	defer c.end(&c.reading)
	err = c.await(&c.reading, func() bool {
		return len(p) == 0 || c.inbox.Len() > 0 || c.reset || c.reading.shut || c.peer.writing.shut
	})
	switch {
	case err != nil, len(p) == 0:
	case c.inbox.Len() > 0:
		var passage Passage
		if c.Gate != nil {
			passage = c.Gate.Receiving()
		}
		err = c.pass(&c.reading, passage, func() { n, _ = c.inbox.Read(p) })
	case c.reading.shut || c.peer.writing.shut:
		return 0, io.EOF
	default:
		err = syscall.ECONNRESET
	}
	return n, c.opError("read", err)
}

// Write returns once all of p is in the other end's buffer. Unlike TCP, it never
// succeeds after the other end has closed, so what was written can be read.
func (c *Conn) Write(p []byte) (n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.begin(&c.writing); err != nil {
		return 0, c.opError("write", err)
	}
	defer c.end(&c.writing)
	var passage Passage
	if c.Gate != nil && len(p) > 0 && c.broken() == nil {
		c.mu.Unlock()
		passage = c.Gate.Sending(p)
		c.mu.Lock()
	}
	for {
		err = c.await(&c.writing, func() bool { return c.peer.inbox.Len() < BufferSize || c.broken() != nil })
		var broken error
		if err == nil {
			err = c.pass(&c.writing, passage, func() {
				if broken = c.broken(); broken == nil {
					part := p[n:min(len(p), n+BufferSize-c.peer.inbox.Len())]
					c.peer.inbox.Write(part)
					n += len(part)
					c.changed.Broadcast()
				}
			})
		}
		if err == nil {
			err = broken
		}
		if passage = nil; err != nil || n == len(p) {
			return n, c.opError("write", err)
		}
	}
}

// broken says why nothing can be written, if that is so.
func (c *Conn) broken() error {
	switch {
	case c.reset:
		return syscall.ECONNRESET
	case c.writing.shut, c.peer.closed:
		return syscall.EPIPE
	}
	return nil
}

func (c *Conn) begin(d *direction) error {
	err := c.await(d, func() bool { return !d.busy })
	d.busy = d.busy || err == nil
	return err
}

func (c *Conn) end(d *direction) {
	d.busy = false
	c.changed.Broadcast()
}

// await waits until ready, unless this end is closed or d's deadline comes first.
func (c *Conn) await(d *direction, ready func() bool) error {
	for {
		switch {
		case c.closed:
			return net.ErrClosed
		case !d.deadline.IsZero() && !time.Now().Before(d.deadline):
			return os.ErrDeadlineExceeded
		case ready():
			return nil
		case d.deadline.IsZero():
			c.changed.Wait()
		default:
			alarm := time.AfterFunc(time.Until(d.deadline), func() { c.change(func() {}) })
			c.changed.Wait()
			alarm.Stop()
		}
	}
}

// pass calls do under the lock, if the passage allows.
func (c *Conn) pass(d *direction, passage Passage, do func()) error {
	if passage == nil {
		do()
		return nil
	}
	ctx, interrupt := context.WithCancelCause(context.Background())
	over, deadline := false, d.deadline
	go c.change(func() { interrupt(c.await(d, func() bool { return over })) })
	c.mu.Unlock()
	err := passage(ctx, deadline, func() { c.change(do) })
	c.mu.Lock()
	over = true
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	c.reset = true
	c.inbox.Reset()
	return syscall.ECONNRESET
}

// change calls f under the lock, and has all that wait look again.
func (c *Conn) change(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	c.changed.Broadcast()
}

// set is change for what cannot be done after Close.
func (c *Conn) set(op string, f func()) (err error) {
	c.change(func() {
		if c.closed {
			err = c.opError(op, net.ErrClosed)
		} else {
			f()
		}
	})
	return err
}

// Close lets the other end read what was written, and then [io.EOF]. If this end
// leaves bytes unread, the other gets a reset in place of the EOF.
func (c *Conn) Close() error {
	return c.set("close", func() {
		c.reset = c.reset || c.inbox.Len() > 0
		c.writing.shut = c.writing.shut || !c.reset
		c.closed, c.inbox = true, bytes.Buffer{}
	})
}

// Reset breaks the connection. This end loses what it has not read.
func (c *Conn) Reset() { c.change(func() { c.reset, c.inbox = true, bytes.Buffer{} }) }

// CloseWrite is as [net.TCPConn.CloseWrite].
func (c *Conn) CloseWrite() error {
	return c.set("close", func() { c.writing.shut = c.writing.shut || !c.reset })
}

// CloseRead is as [net.TCPConn.CloseRead].
func (c *Conn) CloseRead() error { return c.set("close", func() { c.reading.shut = true }) }

// SetDeadline implements [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error {
	return c.set("set", func() { c.reading.deadline, c.writing.deadline = t, t })
}

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error {
	return c.set("set", func() { c.reading.deadline = t })
}

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error {
	return c.set("set", func() { c.writing.deadline = t })
}

// LocalAddr implements [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr implements [net.Conn].
func (c *Conn) RemoteAddr() net.Addr { return c.peer.local }

// opError wraps err as package net does.
func (c *Conn) opError(op string, err error) error {
	if err == nil {
		return nil
	}
	if _, ok := err.(syscall.Errno); ok { //nolint:errorlint // it is not wrapped yet
		err = os.NewSyscallError(op, err)
	}
	return &net.OpError{Op: op, Net: c.peer.local.Network(), Source: c.local, Addr: c.peer.local, Err: err}
}
