package memnet_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/streamtest/streamtest/harness/internal/memnet"
)

var here = netip.MustParseAddr("10.0.0.1")

type conn interface {
	net.Conn
	CloseWrite() error
}

func memoryPair(g Gomega) (client, server *memnet.Conn) {
	var n memnet.Network
	l, err := n.Listen("tcp", "db:5432")
	g.Expect(err).NotTo(HaveOccurred())
	client, err = n.Dial(context.Background(), here, "tcp", "db:5432")
	g.Expect(err).NotTo(HaveOccurred())
	server, err = l.Accept()
	g.Expect(err).NotTo(HaveOccurred())
	return client, server
}

func loopbackPair(g Gomega) (client, server conn) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer l.Close()
	c, err := net.Dial("tcp", l.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	s, err := l.Accept()
	g.Expect(err).NotTo(HaveOccurred())
	return c.(conn), s.(conn)
}

func failure(_ int, err error) error { return err }

var likeTCP = map[string]func(g Gomega, a, b conn){
	"writes need no reader, and are read to the end after Close": func(g Gomega, a, b conn) {
		g.Expect(io.WriteString(a, "one ")).To(Equal(4))
		g.Expect(io.WriteString(a, "two")).To(Equal(3))
		g.Expect(a.Close()).To(Succeed())
		g.Expect(io.ReadAll(b)).To(BeEquivalentTo("one two"))
	},
	"after CloseWrite the answer still comes": func(g Gomega, a, b conn) {
		g.Expect(a.CloseWrite()).To(Succeed())
		g.Expect(failure(io.WriteString(a, "x"))).To(MatchError(syscall.EPIPE))
		g.Expect(io.ReadAll(b)).To(BeEmpty())
		g.Expect(io.WriteString(b, "answer")).To(Equal(6))
		b.Close()
		g.Expect(io.ReadAll(a)).To(BeEquivalentTo("answer"))
	},
	"closing with bytes unread resets": func(g Gomega, a, b conn) {
		g.Expect(io.WriteString(a, "xy")).To(Equal(2))
		g.Expect(b.Read(make([]byte, 1))).To(Equal(1))
		b.Close()
		g.Expect(failure(a.Read(make([]byte, 1)))).To(MatchError(syscall.ECONNRESET))
	},
	"a read times out, and works again with a new deadline": func(g Gomega, a, b conn) {
		g.Expect(a.SetReadDeadline(time.Now().Add(time.Millisecond))).To(Succeed())
		err := failure(a.Read(make([]byte, 1)))
		g.Expect(err).To(MatchError(os.ErrDeadlineExceeded))
		g.Expect(os.IsTimeout(err)).To(BeTrue())
		g.Expect(io.WriteString(b, "x")).To(Equal(1))
		g.Expect(failure(a.Read(make([]byte, 1)))).To(MatchError(os.ErrDeadlineExceeded))
		g.Expect(a.SetDeadline(time.Time{})).To(Succeed())
		g.Expect(a.Read(make([]byte, 1))).To(Equal(1))
	},
	"a deadline set later ends a read that waits": func(g Gomega, a, _ conn) {
		time.AfterFunc(time.Millisecond, func() { _ = a.SetDeadline(time.Unix(1, 0)) })
		g.Expect(failure(a.Read(make([]byte, 1)))).To(MatchError(os.ErrDeadlineExceeded))
	},
	"a write that nobody reads fills the buffer and times out": func(g Gomega, a, b conn) {
		g.Expect(a.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))).To(Succeed())
		n, err := a.Write(make([]byte, 64<<20))
		g.Expect(err).To(MatchError(os.ErrDeadlineExceeded))
		a.Close()
		g.Expect(io.Copy(io.Discard, b)).To(BeEquivalentTo(n))
	},
	"writes larger than the buffer do not mix": func(g Gomega, a, b conn) {
		const size = 3 * memnet.BufferSize
		for _, letter := range []byte("ab") {
			data := make([]byte, size)
			for i := range data {
				data[i] = letter
			}
			go func() { _, _ = a.Write(data) }()
		}
		got, changes := make([]byte, 2*size), 0
		g.Expect(io.ReadFull(b, got)).To(Equal(len(got)))
		for i := range got[1:] {
			if got[i] != got[i+1] {
				changes++
			}
		}
		g.Expect(changes).To(Equal(1))
	},
	"Close ends a read that waits, and all that follows": func(g Gomega, a, _ conn) {
		time.AfterFunc(time.Millisecond, func() { a.Close() })
		g.Expect(failure(a.Read(make([]byte, 1)))).To(MatchError(net.ErrClosed))
		g.Expect(failure(io.WriteString(a, "x"))).To(MatchError(net.ErrClosed))
		g.Expect(a.SetDeadline(time.Time{})).To(MatchError(net.ErrClosed))
		g.Expect(a.Close()).To(MatchError(net.ErrClosed))
	},
	"each end knows the other's address": func(g Gomega, a, b conn) {
		g.Expect(a.LocalAddr().String()).To(Equal(b.RemoteAddr().String()))
		g.Expect(b.LocalAddr().String()).To(Equal(a.RemoteAddr().String()))
		g.Expect(b.RemoteAddr()).To(BeAssignableToTypeOf(&net.TCPAddr{}))
	},
}

func TestConnectionsBehaveAsTCPDoes(t *testing.T) {
	for name, check := range likeTCP {
		t.Run(name+"/memory", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				a, b := memoryPair(g)
				check(g, a, b)
			})
		})
		t.Run(name+"/loopback", func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("the errors are Linux's")
			}
			g := NewWithT(t)
			a, b := loopbackPair(g)
			defer a.Close()
			defer b.Close()
			check(g, a, b)
		})
	}
}

func TestAResetKeepsWhatWasSent(t *testing.T) {
	g := NewWithT(t)
	a, b := memoryPair(g)
	g.Expect(io.WriteString(a, "sent")).To(Equal(4))
	g.Expect(io.WriteString(b, "lost")).To(Equal(4))
	a.Reset()
	a.Close()
	got, err := io.ReadAll(b)
	g.Expect(got).To(BeEquivalentTo("sent"))
	g.Expect(err).To(MatchError(syscall.ECONNRESET))
	g.Expect(failure(io.WriteString(b, "x"))).To(MatchError(syscall.ECONNRESET))
}

// gate sends everything through one passage.
type gate memnet.Passage

func (g gate) Sending([]byte) memnet.Passage { return memnet.Passage(g) }
func (g gate) Receiving() memnet.Passage     { return memnet.Passage(g) }

func TestAGateThatRefusesResetsTheConnection(t *testing.T) {
	g := NewWithT(t)
	a, b := memoryPair(g)
	a.Gate = gate(func(context.Context, time.Time, func()) error { return errors.New("no") })
	g.Expect(failure(io.WriteString(a, "x"))).To(MatchError(syscall.ECONNRESET))
	g.Expect(failure(b.Read(make([]byte, 1)))).To(MatchError(syscall.ECONNRESET))
}

func TestADeadlineEndsAGatesDelayAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		a, b := memoryPair(g)
		a.Gate = gate(func(ctx context.Context, _ time.Time, _ func()) error { <-ctx.Done(); return errors.New("no") })
		g.Expect(io.WriteString(b, "x")).To(Equal(1))
		start := time.Now()
		g.Expect(a.SetDeadline(start.Add(time.Hour))).To(Succeed())
		g.Expect(failure(a.Read(make([]byte, 1)))).To(MatchError(os.ErrDeadlineExceeded))
		g.Expect(time.Since(start)).To(Equal(time.Hour))

		a.Gate = nil
		g.Expect(a.SetDeadline(time.Time{})).To(Succeed())
		g.Expect(a.Read(make([]byte, 1))).To(Equal(1))
	})
}
