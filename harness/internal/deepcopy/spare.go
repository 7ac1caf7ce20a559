package deepcopy

import "reflect"

// Spare is a copy of values that the test handed over, for a replay after a crash.
type Spare[V any] []V

// NewSpare copies values. They are not state, so if they cannot be copied they
// will be replayed as they are.
func NewSpare[V any](values []V) Spare[V] {
	spare, _ := Slice[V, int](values, nil)
	return spare
}

// Restore makes values what they were. One that nothing has changed stays the
// same pointer.
func (s Spare[V]) Restore(values []V) {
	for i := range s {
		if !reflect.DeepEqual(values[i:i+1], []V(s[i:i+1])) {
			copy(values[i:], NewSpare(s[i:i+1]))
		}
	}
}
