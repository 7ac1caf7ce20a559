// Package schedule delivers held steps and wire traffic, one item at a time,
// keeping the order within each lane and asking a Chooser about the rest.
//
// Only orders that some operator can tell apart are offered. A lane that leads
// to no merge is delivered unasked, and along a chain of lanes without a fork
// an item travels as far as it can before anything else moves.
package schedule

import "slices"

// Step is something held until its turn.
type Step interface {
	Deliver()
	// String says what the step is in the user's words.
	String() string
}

// Item is a Step's place in a lane. Steps embed it, to be one allocation.
type Item struct {
	step Step
	next *Item
	// An item follows its cause at once in a plain run, so cause and serial
	// place it in that order.
	cause  *Item
	depth  int
	serial int
	call   int // which of the test's calls it comes from, from 1
	free   bool
}

// Serial numbers items in the order held.
func (i *Item) Serial() int { return i.serial }

// Lane is one input partition or wire.
type Lane struct {
	// ID is the same for the same lane on every run.
	ID int
	// Input lanes hold the test's steps; the others hold wire traffic.
	Input bool
	// Races says that the lane's timing can change a result.
	Races bool
	// Next is the one racing lane that deliveries from this one feed, or nil.
	Next       *Lane
	head, tail *Item
}

// Head is the step that the lane delivers next.
func (l *Lane) Head() Step { return l.head.step }

func (l *Lane) blocked() bool {
	for next := l.Next; next != nil; next = next.Next {
		if next.head != nil {
			return true
		}
	}
	return false
}

// MaxTied is the most that an operator offers to Chooser.Tie, of the things that are due together.
const MaxTied = 16

// Chooser makes the choices that production leaves open. In each, 0 is what a
// plain run does.
type Chooser interface {
	// Order picks which of one or more lanes delivers next.
	Order(ready []*Lane) int
	// Tie picks which of n timers that are due together fires next.
	Tie(n int, describe func(i int) string) int
	// Fault picks what happens before the next input step.
	Fault() (checkpoint, crash bool)
	// Note adds a step that involved no choice to the run's history.
	Note(step interface{ String() string })
}

// Scheduler holds items until Drain. Without a Chooser no lane may race.
type Scheduler struct {
	Chooser Chooser
	// BeforeInput, if set, runs before each input step. It may call Drain(false).
	BeforeInput func()
	// After, if set, ends each delivery. last says that nothing of the same call of the test's is left.
	After func(last bool)

	busy    []*Lane
	ready   []*Lane
	current *Item
	serial  int
	calls   int
}

// NextCall separates the input steps of one of the test's calls from the next.
func (s *Scheduler) NextCall() { s.calls++ }

// Hold adds step, whose Item is item, to a lane. A free step is one whose
// timing cannot matter, although its lane races.
func (s *Scheduler) Hold(l *Lane, item *Item, step Step, free bool) {
	s.serial++
	*item = Item{step: step, serial: s.serial, free: free}
	if l.Input {
		item.call = s.calls + 1
	} else if s.current != nil {
		item.cause, item.depth, item.call = s.current, s.current.depth+1, s.current.call
	}
	if l.head == nil {
		l.head = item
		s.busy = append(s.busy, l)
	} else {
		l.tail.next = item
	}
	l.tail = item
}

// Drain delivers the wires' items, and the held input steps too if inputs is
// set, until none is left.
func (s *Scheduler) Drain(inputs bool) {
	for {
		lane, chosen := s.pick(inputs)
		if lane == nil {
			return
		}
		if lane.Input && s.BeforeInput != nil {
			if s.BeforeInput(); lane.head == nil {
				continue
			}
		}
		if s.Chooser != nil && (chosen || lane.Input) {
			s.Chooser.Note(lane.head.step)
		}
		s.deliver(lane)
		for next := lane.Next; chosen && next != nil && next.head != nil; next = next.Next {
			s.deliver(next)
		}
	}
}

func (s *Scheduler) pick(inputs bool) (lane *Lane, chosen bool) {
	s.ready = s.ready[:0]
	for _, l := range s.busy {
		switch {
		case l.Input && !inputs:
		case !l.Races || l.head.free:
			if lane == nil || compare(l, lane) < 0 {
				lane = l
			}
		case lane == nil && !l.blocked():
			s.ready = append(s.ready, l)
		}
	}
	if lane != nil || len(s.ready) == 0 {
		return lane, false
	}
	slices.SortFunc(s.ready, compare)
	return s.ready[s.Chooser.Order(s.ready)], true
}

// compare orders lanes as a plain run, which goes depth first, orders their heads.
func compare(l, m *Lane) int {
	a, b := l.head, m.head
	for a.depth > b.depth {
		a = a.cause
	}
	for b.depth > a.depth {
		b = b.cause
	}
	for a.cause != b.cause {
		a, b = a.cause, b.cause
	}
	return a.serial - b.serial
}

func (s *Scheduler) deliver(l *Lane) {
	item := l.head
	if l.head, item.next = item.next, nil; l.head == nil {
		i := slices.Index(s.busy, l)
		s.busy = slices.Delete(s.busy, i, i+1)
	}
	s.current = item
	if item.step.Deliver(); s.After != nil {
		s.After(!slices.ContainsFunc(s.busy, func(l *Lane) bool { return l.head.call == item.call }))
	}
	s.current = nil
}

// DropWires forgets all but the input steps, as a crash does.
func (s *Scheduler) DropWires() {
	s.current = nil
	s.busy = slices.DeleteFunc(s.busy, func(l *Lane) bool { return !l.Input })
}

// Abandon follows a failed delivery. It returns the input step that led to it,
// if any, and removes and returns the steps that the test took in later calls.
func (s *Scheduler) Abandon() (failed Step, later []Step) {
	item := s.current
	for s.current = nil; item != nil && item.cause != nil; {
		item = item.cause
	}
	if item == nil || item.call == 0 {
		return nil, nil
	}
	s.busy = slices.DeleteFunc(s.busy, func(l *Lane) bool {
		for link := &l.head; l.Input && *link != nil; {
			if held := *link; held.call > item.call {
				later, *link = append(later, held.step), held.next
			} else {
				l.tail, link = held, &held.next
			}
		}
		return l.head == nil
	})
	return item.step, later
}

// Beside returns a lane that races as l does, for steps that are to be drained
// with the wires, ahead of those that l holds.
func (l *Lane) Beside() *Lane { return &Lane{ID: l.ID, Races: l.Races, Next: l.Next} }
