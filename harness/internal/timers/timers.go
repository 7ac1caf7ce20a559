// Package timers is the one timer service: queues of event-time and
// processing-time timers, each unique within the Set of its owner.
package timers

// Domain is the kind of time that a timer waits for.
type Domain uint8

// The two kinds of time.
const (
	Event Domain = iota
	Processing
)

// Timer is a pending timer. Timers fire by At, and then by Ticket, which rises
// in the order that they were set.
type Timer[O any] struct {
	At     int64
	Ticket uint64
	Set    *Set[O]
}

// Before reports whether t fires before u.
func (t Timer[O]) Before(u Timer[O]) bool {
	return t.At < u.At || t.At == u.At && t.Ticket < u.Ticket
}

// Compare is Before as a three-way comparison, for timers that differ.
func (t Timer[O]) Compare(u Timer[O]) int {
	if t.Before(u) {
		return -1
	}
	return 1
}

// Service holds the timers of one subtask. The zero value is empty.
type Service[O any] struct {
	queues [2]queue[O]
}

// Add sets a timer that set does not have yet.
func (s *Service[O]) Add(set *Set[O], d Domain, at int64, ticket uint64) {
	set.add(d, at, ticket)
	s.queues[d].push(Timer[O]{at, ticket, set})
}

// Delete cancels a timer, if it is set.
func (s *Service[O]) Delete(set *Set[O], d Domain, at int64) {
	if set.remove(d, at) {
		s.queues[d].cancelled(d)
	}
}

// DeleteAll cancels every timer in set.
func (s *Service[O]) DeleteAll(set *Set[O]) {
	for d, t := range set.All {
		s.Delete(set, d, t.At)
	}
}

// Peek returns the timer that fires next, if it is due at or before limit.
func (s *Service[O]) Peek(d Domain, limit int64) (Timer[O], bool) {
	return s.queues[d].peek(d, limit)
}

// Pop is Peek, after which the timer is no longer set.
func (s *Service[O]) Pop(d Domain, limit int64) (Timer[O], bool) {
	q := &s.queues[d]
	t, ok := q.peek(d, limit)
	if ok {
		q.drop(t)
		q.live--
		t.Set.remove(d, t.At)
	}
	return t, ok
}

// String is "event-time" or "processing-time".
func (d Domain) String() string { return [...]string{"event-time", "processing-time"}[d] }
