// Package network joins a network in memory to a harness's services. What an
// instance sends on it is an effect, and an instance's sockets end with it.
package network

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"

	"github.com/streamtest/streamtest/harness/internal/memnet"
	"github.com/streamtest/streamtest/harness/internal/service"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Network is a harness's network. It is a service.Network.
type Network struct {
	// Host has the sockets that belong to no instance.
	*Host

	group *service.Group
	wires memnet.Network

	mu        sync.Mutex
	protocols map[string]Protocol // by port
	hosts     []*Host             // the test's first
}

// Host is an owner of sockets: an instance, or the test. Each has an IP address of its own.
type Host struct {
	network  *Network
	instance *service.Instance // nil for the test
	ip       netip.Addr

	mu      sync.Mutex
	sockets []io.Closer
	ended   bool
	repeats map[string]*repeat // by kind of send
}

// Of returns the group's network. Its sockets close when the bubble ends.
func Of(g *service.Group) *Network {
	return g.Network(func() service.Network {
		n := &Network{group: g, protocols: map[string]Protocol{}}
		n.Host = &Host{network: n, ip: netip.AddrFrom4([4]byte{10, 0, 0, 1})}
		n.hosts = []*Host{n.Host}
		return n
	}).(*Network)
}

// HostOf returns the owner of an instance's sockets, or for nil of the test's.
func (n *Network) HostOf(p *service.Instance) *Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := slices.IndexFunc(n.hosts, func(h *Host) bool { return h.instance == p }); i >= 0 {
		return n.hosts[i]
	}
	p.Depend()
	h := &Host{network: n, instance: p, ip: n.hosts[len(n.hosts)-1].ip.Next(), repeats: map[string]*repeat{}}
	n.hosts = append(n.hosts, h)
	return h
}

// Caller returns the host of the instance that calls it, or else the test's.
func (n *Network) Caller() *Host { return n.HostOf(n.group.Caller()) }

func (n *Network) all() []*Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hosts
}

// Gone reports whether a client's address is that of an instance that has died.
func (n *Network) Gone(client string) bool {
	address, _ := netip.ParseAddrPort(client) // a bad one is no instance's
	return slices.ContainsFunc(n.all(), func(h *Host) bool { return h.ip == address.Addr() && h.dead() })
}

// End implements service.Network.
func (n *Network) End(p *service.Instance, killed bool) {
	for _, h := range n.all() {
		if h.instance == p {
			h.end(killed)
		}
	}
}

// Close ends every host, the test's last. A stage that has returned has not ended, since its goroutines may go on.
func (n *Network) Close() {
	for _, h := range slices.Backward(n.all()) {
		h.end(false)
	}
}

func (h *Host) dead() bool { return h.instance != nil && h.instance.Dead() }

// end closes the host's sockets, as the end of its process would.
func (h *Host) end(killed bool) {
	h.mu.Lock()
	sockets := h.sockets
	h.ended, h.sockets = true, nil
	h.mu.Unlock()
	for _, socket := range sockets {
		if c, ok := socket.(*conn); ok && killed {
			c.Reset()
		} else {
			_ = socket.Close()
		}
	}
}

// own makes a new socket the host's, or closes it if the host has ended.
func (h *Host) own(socket io.Closer) error {
	h.mu.Lock()
	ended := h.ended
	h.sockets = append(h.sockets, socket)
	h.mu.Unlock()
	if ended {
		_ = socket.Close()
		return net.ErrClosed
	}
	return nil
}

// Listen is as [net.Listen].
func (h *Host) Listen(network, address string) (net.Listener, error) {
	if h.dead() {
		return nil, &net.OpError{Op: "listen", Net: network, Err: h.instance.Refuse()}
	}
	inner, err := h.network.wires.Listen(network, address)
	if err != nil {
		return nil, err
	}
	l := &listener{inner, h}
	if err := h.own(l); err != nil {
		return nil, err
	}
	return l, nil
}

// Dial is as [net.Dialer.DialContext].
func (h *Host) Dial(ctx context.Context, network, address string) (c net.Conn, err error) {
	if h.dead() {
		return nil, &net.OpError{Op: "dial", Net: network, Err: h.instance.Refuse()}
	}
	dial := func() error {
		inner, err := h.network.wires.Dial(ctx, h.ip, network, address)
		if err == nil {
			c, err = h.adopt(inner, address, true)
		}
		return err
	}
	if err = h.network.group.Call(dial); errors.Is(err, syscall.ECONNREFUSED) && !timeline.InBubble() {
		h.network.group.Sync() // the listener may be a service that is yet to start
		err = h.network.group.Call(dial)
	}
	return c, err
}

// adopt makes one end of a connection the host's. peer names the other end in stories.
func (h *Host) adopt(inner *memnet.Conn, peer string, dialed bool) (net.Conn, error) {
	if h.instance != nil {
		inner.Gate = newGate(h, peer, dialed)
	}
	c := &conn{inner, h, h.network.group}
	if err := h.own(c); err != nil {
		return nil, err
	}
	return c, nil
}

type listener struct {
	*memnet.Listener
	host *Host
}

func (l *listener) Accept() (net.Conn, error) {
	if !timeline.InBubble() {
		err := errors.New("a listener on the harness's network was asked to Accept outside the bubble; start its server in a service, with bubble.Do, or with Serve")
		l.host.network.group.Complain(err)
		return nil, err
	}
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.host.adopt(inner, "a client of "+l.Addr().String(), false)
}

func (l *listener) Close() error { return l.host.network.group.Call(l.Listener.Close) }
