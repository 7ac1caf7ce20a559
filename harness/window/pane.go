package window

import (
	"time"

	"github.com/streamtest/streamtest/testsink"
)

// Pane is one firing of one key's window.
type Pane[K comparable] struct {
	Key K
	// Start is inclusive and End exclusive, in UTC. Both are zero for count and
	// global windows.
	Start, End time.Time
	Timing     Timing
	// Firing counts the window's earlier firings, so the first is 0. A merged
	// session goes on from the highest count among its parts.
	Firing int
}

// Timing places a firing relative to the end of its window. A count window is
// on time when it is full.
type Timing = testsink.Timing

// The timings of a firing.
const (
	Early  = testsink.Early  // before time reached the window's end
	OnTime = testsink.OnTime // because time reached the window's end
	Late   = testsink.Late   // after that, within the allowed lateness
)

// Open is a window that has not closed, as an operator's Windows lists it.
type Open[K comparable] struct {
	Key        K
	Start, End time.Time
	// Records counts those added since the window was last purged.
	Records int
	// Firings counts its firings so far.
	Firings int
}
