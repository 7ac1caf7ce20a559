package service

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"runtime"
	"slices"
	"time"

	"github.com/streamtest/streamtest/harness/internal/border"
	"github.com/streamtest/streamtest/harness/internal/virtual"
	"github.com/streamtest/streamtest/internal/timeline"
)

// This file has what package network needs of a group and its instances.

// Network is a group's, which outlives the instances and owns their sockets.
type Network interface {
	// End follows an instance's death in the bubble, before its context is cancelled.
	End(p *Instance, killed bool)
	// Close is called in the bubble, after the user's cleanups.
	Close()
}

// Network returns the group's. If there is none, build makes it, unless that is nil.
func (g *Group) Network(build func() Network) Network {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.network == nil && build != nil {
		g.network = build()
		g.cleanups = slices.Insert(g.cleanups, 0, g.network.Close)
	}
	return g.network
}

// Watched reports whether effects are explored or traced, and so worth describing.
func (p *Instance) Watched() bool { return p.group.watched && !p.service.Fake }

// Depend says that the instance hears of trouble at second hand, from a client library or a
// peer. Once Explore has caused any, an error that it returns leads to a restart.
func (p *Instance) Depend() { p.dependent.Store(true) }

// maxRelapses is how often in a row a service is started again after an error at second
// hand. The waits in between add up to 17 minutes, and an error that lasts longer is its own.
const maxRelapses = 10

// backOff waits before a start that follows a relapse, as a supervisor does. The peer that
// is down may need time to come back.
func (p *Instance) backOff() {
	var relapses int
	if p.group.locked(func() { relapses = p.service.relapses }); relapses > 0 {
		p.group.wait(&hold{time: time.Second << (relapses - 1), input: true, over: p.over})
	}
}

// lockedByClient reports whether a client library may be what has stopped time. These hold
// mutexes, or are called under one, while they back off or wait for a server. They do that
// on goroutines of their own, so Explore cannot tell which wait was its doing.
func (g *Group) lockedByClient(all virtual.Goroutines) (may bool) {
	g.locked(func() {
		may = slices.ContainsFunc(g.instances, func(p *Instance) bool { return p.dependent.Load() }) &&
			slices.ContainsFunc(all, func(r virtual.Goroutine) bool { return r.InLibrary() && (g.slowed() || r.Locking()) })
	})
	return may
}

func (g *Group) adviceOnLocks() (text string) {
	if len(g.Advice) == 0 || g.bubble == nil {
		return ""
	}
	waiting := g.bubble.Goroutines().Where(virtual.Goroutine.Locking)
	for _, function := range slices.Sorted(maps.Keys(g.Advice)) {
		if slices.ContainsFunc(waiting, func(r virtual.Goroutine) bool { return r.Calls(function) }) {
			text += "\n" + g.Advice[function]
		}
	}
	return text
}

// Caller returns the instance that the calling goroutine belongs to, or nil.
func (g *Group) Caller() *Instance {
	labels := border.Labels()
	for _, p := range g.launched() {
		if p.labels == labels {
			return p
		}
	}
	return nil
}

// Sync starts the pipeline, as a read does. It is for the test's goroutine.
func (g *Group) Sync() { g.rt.Sync() }

// Call calls f in the bubble, since only there may it wake the bubble's goroutines. For the
// test that is a step, in which Explore makes no trouble, since the test would not try again.
func (g *Group) Call(f func() error) (err error) {
	if timeline.InBubble() {
		return f()
	}
	if g.bubble != nil && g.bubble.Stopped() {
		return net.ErrClosed
	}
	const advice = "it waits for time to pass or for the test's next step; do this in a service, or in a goroutine that bubble.Do starts"
	failed := g.do("a call on the network", func() {
		g.locked(func() { g.called = true })
		err = f()
		g.locked(func() { g.called = false })
	}, advice)
	if failed != nil {
		callers := make([]uintptr, 32)
		g.rt.Report(fmt.Errorf("%s: %w", virtual.UsersLine(callers[:runtime.Callers(2, callers)]), failed))
		return failed
	}
	return err
}

// Complain fails the step under way, or else the next. Any goroutine may call it.
func (g *Group) Complain(err error) {
	g.locked(func() { g.complaint = cmp.Or(g.complaint, err) })
}
