package bubble

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/streamtest/streamtest/harness"
	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/network"
	"github.com/streamtest/streamtest/harness/internal/service"
	"github.com/streamtest/streamtest/harness/internal/site"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Network is a network in memory, on which real clients and servers run in virtual time.
//
// Its connections behave as TCP's do, with deadlines, a buffer of 1 MiB each way,
// CloseWrite, resets and refused dials. Unlike TCP, a write to an end that has closed
// fails at once. Any host name will do. Whatever is still open when the test ends is closed.
//
// A socket belongs to the instance of a service or stage whose goroutine opened it: see
// [Instance.Dial]. One opened by the test or in [Do] outlives every kill, and Explore leaves it alone.
//
// The test itself may dial, read, write and make requests. Each such call is run as by
// [Do], so it must not need time to pass. Only the bubble's goroutines may Accept.
type Network struct {
	core *network.Network
	rt   *flow.Runtime
}

// NetworkOf returns h's network. It may be called from the test or inside the bubble.
func NetworkOf(h *harness.Harness) *Network {
	rt := runtimeOf(h)
	return &Network{network.Of(service.Of(rt)), rt}
}

// Listen is as [net.Listen], for the networks "tcp" and "unix". A listener with no host,
// such as ":5432", gets the calls to its port that no other takes.
func (n *Network) Listen(network, address string) (net.Listener, error) {
	return n.core.Caller().Listen(network, address)
}

// Dial is as [net.Dialer.DialContext].
func (n *Network) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return n.core.Caller().Dial(ctx, network, address)
}

// Client returns an HTTP client that dials with [Network.Dial].
func (n *Network) Client() *http.Client { return n.core.Client() }

// Serve hosts handler at an address such as "prices:8080". A host
// without a port answers both http and https URLs. The handler runs in the bubble, so
// it may sleep, and a panic in it fails the test.
func (n *Network) Serve(address string, handler http.Handler) {
	if err := n.core.Serve(address, handler); err != nil {
		if err = fmt.Errorf("Serve(%q): %w", address, err); timeline.InBubble() {
			service.Of(n.rt).Complain(site.Locate(err))
			return
		}
		n.rt.T.Helper()
		n.rt.T.Fatalf("harness: %v", err)
	}
}

// Dial is as [net.Dialer.DialContext], on the harness's [Network]. Each write to the
// connection is an effect, and so is the first read after it, so Explore can delay or lose
// a request or its reply, or kill the instance between the two. An effect that fails resets
// the connection, and so does a kill. The connection is closed when the instance returns.
// The same holds for an instance's listeners, and for its writes to what they accept.
//
// Clients seldom pass on the error that they were given. So once Explore has caused any
// trouble, an instance that uses the network is started again whatever error it returns.
func (p *Instance) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return p.host().Dial(ctx, network, address)
}

// Client returns an HTTP client that dials with [Instance.Dial]. It speaks plain HTTP to
// https URLs too, so that [Network.Serve] needs no certificate.
func (p *Instance) Client() *http.Client { return p.host().Client() }

func (p *Instance) host() *network.Host { return network.Of(p.core.Group()).HostOf(p.core) }
