// Package dedup drops the repeats that an at-least-once source delivers. It is
// a worked example of state with a time to live.
package dedup

import "time"

// Memory is how long the engine must keep an id after it was first seen.
const Memory = 10 * time.Minute

// Event is a message, whose repeats have the same ID.
type Event struct {
	ID   string
	Body string
}

// Context is what First needs from an engine, for one id.
type Context interface {
	State() (struct{}, bool)
	SetState(struct{})
	Emit(Event)
}

// First emits e unless its id is remembered. A repeat writes nothing, so it
// does not make the id last longer.
func First(c Context, e Event) {
	if _, seen := c.State(); !seen {
		c.SetState(struct{}{})
		c.Emit(e)
	}
}
