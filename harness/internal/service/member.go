package service

import "context"

// Context returns a context for a member's goroutines, which ends at the latest before the
// check for leaks. It and cancel are called in the bubble.
func (g *Group) Context() (ctx context.Context, cancel func()) {
	ctx, cancel = context.WithCancel(context.Background())
	g.locked(func() { g.cleanups = append(g.cleanups, cancel) })
	return parking{ctx, g}, cancel
}

// Interrupt calls the cancel function of a Context, unless the bubble is gone.
func (g *Group) Interrupt(cancel func()) {
	if g.usable() {
		g.Inside(cancel)
	}
}

// Stopping reports whether the pipeline is stopping, so that a member must start and emit no more.
func (g *Group) Stopping() bool { return g.stopping }

// OweTime says that Explore has made a member lose its progress, so that time is given back.
func (g *Group) OweTime() { g.locked(func() { g.owe(g.rt.Time(), 0) }) }
