package timeline

import "time"

// slot keeps a timer's place in the order beside it, so that sifting compares
// without following pointers.
type slot struct {
	at     time.Duration
	ticket uint64
	timer  *Timer
}

func (s *slot) before(t *slot) bool {
	return s.at < t.at || s.at == t.at && s.ticket < t.ticket
}

// queue is a heap of pending timers, earliest first. It is typed because
// container/heap would allocate for each slot.
type queue []slot

const arity = 4

func (q *queue) push(s slot) {
	*q = append(*q, s)
	q.settle(len(*q)-1, s)
}

func (q *queue) remove(t *Timer) {
	i, end := t.place-1, len(*q)-1
	last := (*q)[end]
	(*q)[end] = slot{}
	*q = (*q)[:end]
	t.place = 0
	if i < end {
		q.settle(i, last)
	}
}

// settle stores s, starting from the hole at i and moving up or down.
func (q queue) settle(i int, s slot) {
	for i > 0 && s.before(&q[(i-1)/arity]) {
		q.put(i, q[(i-1)/arity])
		i = (i - 1) / arity
	}
	for first := i*arity + 1; first < len(q); first = i*arity + 1 {
		least := first
		for c := first + 1; c < min(first+arity, len(q)); c++ {
			if q[c].before(&q[least]) {
				least = c
			}
		}
		if !q[least].before(&s) {
			break
		}
		q.put(i, q[least])
		i = least
	}
	q.put(i, s)
}

func (q queue) put(i int, s slot) {
	q[i] = s
	s.timer.place = i + 1
}

// searched bounds firstEffect's work: deeper in the heap, any timer counts.
const searched = 64

// firstEffect returns the earliest time before limit of a timer at or below i,
// leaving out unread tickers, whose ticks are dropped. If none, it is limit.
func (q queue) firstEffect(i int, limit time.Duration) time.Duration {
	if i >= len(q) || q[i].at >= limit {
		return limit
	}
	if len(q[i].timer.c) == 0 || i >= searched {
		return q[i].at
	}
	for c := range arity {
		limit = q.firstEffect(i*arity+1+c, limit)
	}
	return limit
}
