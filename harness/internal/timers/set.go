package timers

// Set is the timers of one owner, such as a key or a window. Most owners have
// one or two, which take no allocation.
type Set[O any] struct {
	Owner O
	members
}

// members is apart from the type parameter, so that its methods are compiled
// here, where the calls within them can be inlined.
type members struct {
	few  [2]member
	more map[moment]uint64
}

type member struct {
	at int64
	id uint64 // 0 in a vacant place
}

type moment struct {
	at     int64
	domain Domain
}

func id(d Domain, ticket uint64) uint64 { return (ticket+1)<<1 | uint64(d) }

// Has reports whether the timer is set.
func (s *Set[O]) Has(d Domain, at int64) bool { return s.find(d, at) != 0 }

// Empty reports whether no timer is set.
func (s *Set[O]) Empty() bool { return s.few[0].id|s.few[1].id == 0 && len(s.more) == 0 }

// All yields the timers that are set, in no fixed order.
func (s *Set[O]) All(yield func(Domain, Timer[O]) bool) {
	for _, m := range s.few {
		if m.id != 0 && !yield(Domain(m.id&1), Timer[O]{m.at, m.id>>1 - 1, s}) {
			return
		}
	}
	if len(s.more) == 0 {
		return
	}
	for m, id := range s.more {
		if !yield(m.domain, Timer[O]{m.at, id>>1 - 1, s}) {
			return
		}
	}
}

func (m member) is(d Domain, at int64) bool { return m.at == at && m.id != 0 && Domain(m.id&1) == d }

func (s *members) find(d Domain, at int64) uint64 {
	switch {
	case s.few[0].is(d, at):
		return s.few[0].id
	case s.few[1].is(d, at):
		return s.few[1].id
	case len(s.more) == 0:
		return 0
	}
	return s.more[moment{at, d}]
}

func (s *members) add(d Domain, at int64, ticket uint64) {
	for i := range s.few {
		if s.few[i].id == 0 {
			s.few[i] = member{at, id(d, ticket)}
			return
		}
	}
	if s.more == nil {
		s.more = map[moment]uint64{}
	}
	s.more[moment{at, d}] = id(d, ticket)
}

func (s *members) remove(d Domain, at int64) bool {
	for i := range s.few {
		if s.few[i].is(d, at) {
			s.few[i].id = 0
			return true
		}
	}
	n := len(s.more)
	delete(s.more, moment{at, d})
	return len(s.more) < n
}

// pending reports whether t is still set. A cancelled timer stays in its queue
// until it surfaces or is swept, and its Set may be reused meanwhile.
func (t Timer[O]) pending(d Domain) bool { return t.Set.find(d, t.At) == id(d, t.Ticket) }
