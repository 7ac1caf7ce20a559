package network

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/streamtest/streamtest/harness/internal/step"
	"github.com/streamtest/streamtest/internal/timeline"
)

// Serve starts an HTTP server, which lasts as long as its caller's host. An address may be a URL
// with no path. Without a port it stands for both port 80 and port 443.
func (n *Network) Serve(address string, handler http.Handler) error {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = strings.TrimSuffix(rest, "/")
	}
	switch {
	case handler == nil:
		return errors.New("the handler is nil; pass the one to serve")
	case address == "" || strings.Contains(address, "/"):
		return errors.New(`pass a host, such as "prices" or "prices:8080", and leave paths to the handler`)
	}
	addresses := []string{address}
	if _, _, err := net.SplitHostPort(address); err != nil {
		addresses = []string{address + ":80", address + ":443"}
	}
	server := &http.Server{Handler: n.catching(address, handler)}
	for _, address := range addresses {
		l, err := n.Caller().Listen("tcp", address)
		if err != nil {
			return err
		}
		_ = n.group.Call(func() error { go func() { _ = server.Serve(l) }(); return nil }) // a failure has been reported
	}
	return nil
}

// catching fails the test for a handler's panic, which package http would only log.
func (n *Network) catching(address string, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if v := recover(); v != nil {
				if err, _ := v.(error); !errors.Is(err, http.ErrAbortHandler) {
					n.group.Complain(fmt.Errorf("the handler at %s, serving %s %s: %w", address, r.Method, r.URL, step.Panicked(v)))
				}
				panic(http.ErrAbortHandler)
			}
		}()
		handler.ServeHTTP(w, r)
	})
}

// Client returns an HTTP client whose connections are the host's. It speaks plain HTTP to https URLs too.
func (h *Host) Client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: h.Dial, DialTLSContext: h.Dial}}
}

// Client is [Host.Client] for whichever host makes a request.
func (n *Network) Client() *http.Client { return &http.Client{Transport: &switchboard{network: n}} }

// switchboard keeps a transport for each host, so that none uses another's connections.
type switchboard struct {
	network    *Network
	transports sync.Map
}

// RoundTrip makes a request from the test as one visit to the bubble.
func (s *switchboard) RoundTrip(request *http.Request) (*http.Response, error) {
	host := s.network.Caller()
	stored, ok := s.transports.Load(host)
	if !ok {
		stored, _ = s.transports.LoadOrStore(host, host.Client().Transport)
	}
	transport := stored.(http.RoundTripper)
	if timeline.InBubble() {
		return transport.RoundTrip(request)
	}
	s.network.group.Sync()
	var response *http.Response
	err := s.network.group.Call(func() (err error) {
		// The request's own context and channels were made outside.
		inner := request.WithContext(context.WithoutCancel(request.Context()))
		inner.Cancel = nil //nolint:staticcheck // a client with a Timeout sets it
		if response, err = transport.RoundTrip(inner); err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(body))
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}
