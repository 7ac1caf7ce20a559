package network

import (
	"time"

	"github.com/streamtest/streamtest/harness/internal/memnet"
	"github.com/streamtest/streamtest/harness/internal/service"
)

// conn is a connection that the test may use from outside the bubble too.
type conn struct {
	*memnet.Conn
	host  *Host
	group *service.Group
}

func (c *conn) Read(p []byte) (int, error)  { return c.transfer((*memnet.Conn).Read, p) }
func (c *conn) Write(p []byte) (int, error) { return c.transfer((*memnet.Conn).Write, p) }

func (c *conn) transfer(move func(*memnet.Conn, []byte) (int, error), p []byte) (n int, err error) {
	err = c.group.Call(func() (err error) {
		if n, err = move(c.Conn, p); err != nil && c.host.dead() {
			_ = c.host.instance.Refuse() // which ends its endless retries
		}
		return err
	})
	return n, err
}

func (c *conn) Close() error      { return c.group.Call(c.Conn.Close) }
func (c *conn) CloseRead() error  { return c.group.Call(c.Conn.CloseRead) }
func (c *conn) CloseWrite() error { return c.group.Call(c.Conn.CloseWrite) }

func (c *conn) SetDeadline(t time.Time) error {
	return c.group.Call(func() error { return c.Conn.SetDeadline(t) })
}

func (c *conn) SetReadDeadline(t time.Time) error {
	return c.group.Call(func() error { return c.Conn.SetReadDeadline(t) })
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	return c.group.Call(func() error { return c.Conn.SetWriteDeadline(t) })
}
