package network

import (
	"context"
	"math/bits"
	"net"
	"sync/atomic"
	"time"

	"github.com/streamtest/streamtest/harness/internal/memnet"
	"github.com/streamtest/streamtest/harness/internal/service"
)

// Send is what a write to a connection means.
type Send struct {
	// Kind is the same for sends that are to share one part of the search's budget.
	// It is empty for one that is no effect, such as a heartbeat.
	Kind string
	// Does says what the sender does, in the present tense, and Reply names the answer.
	Does, Reply string
}

// A Protocol returns, for one connection, the function that reads each write to it.
type Protocol func() func(data []byte) Send

// Speak says what clients send to a port. Without that, sends are told apart by their first words.
func (n *Network) Speak(port string, p Protocol) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.protocols[port] = p
}

// gate makes effects of an instance's sends on one connection, and of the first
// read after each. So Explore can lose or delay a request, and its reply too.
type gate struct {
	instance *service.Instance
	read     func(data []byte) Send
	awaited  atomic.Pointer[Send]
}

func newGate(h *Host, peer string, dialed bool) *gate {
	g := &gate{instance: h.instance, read: func(data []byte) Send { return h.unlessIdle(guess(data, peer, dialed)) }}
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	if _, port, _ := net.SplitHostPort(peer); dialed && h.network.protocols[port] != nil {
		g.read = h.network.protocols[port]()
	}
	return g
}

// Sending implements memnet.Gate.
func (g *gate) Sending(data []byte) memnet.Passage {
	if g.instance.Dead() {
		return g.passage("", "")
	}
	if !g.instance.Watched() {
		return nil
	}
	send := g.read(data)
	if send.Kind == "" {
		return nil
	}
	if send.Reply != "" {
		g.awaited.Store(&send)
	}
	return g.passage("send "+send.Kind, send.Does)
}

// Receiving implements memnet.Gate.
func (g *gate) Receiving() memnet.Passage {
	if send := g.awaited.Swap(nil); send != nil {
		return g.passage("reply "+send.Kind, "reads "+send.Reply)
	}
	return nil
}

func (g *gate) passage(kind, does string) memnet.Passage {
	return func(ctx context.Context, deadline time.Time, do func()) error {
		effect := &service.Effect{Kind: kind, Describe: func() string { return does }, Context: ctx, Deadline: deadline}
		return g.instance.Perform(effect, func() error { do(); return nil })
	}
}

// repeat is the latest send of one kind.
type repeat struct {
	at   time.Time
	work int64 // the services' count of records, then
	idle uint  // how many in a row have come later, with no work in between
}

// unlessIdle thins out heartbeats and polls, so that they do not use up the search.
// Of a long idle run of one kind of send, only the 16th, the 32nd and so on are effects.
func (h *Host) unlessIdle(send Send) Send {
	const kept = 8
	now, work := time.Now(), h.network.group.Work()
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.repeats[send.Kind]
	switch {
	case r == nil || r.work != work:
		h.repeats[send.Kind] = &repeat{at: now, work: work}
		return send
	case now.After(r.at):
		r.at, r.idle = now, r.idle+1
	}
	if r.idle > kept && bits.OnesCount(r.idle) > 1 {
		return Send{}
	}
	return send
}
