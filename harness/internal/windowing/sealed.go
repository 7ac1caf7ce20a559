package windowing

// Sealed lets a public type carry a T that only this module can reach.
type Sealed[T any] struct{ value T }

// Seal wraps value.
func Seal[T any](value T) Sealed[T] { return Sealed[T]{value} }

func (s Sealed[T]) unseal() T { return s.value }

// Unseal returns the value in anything that embeds a Sealed.
func Unseal[T any](s interface{ unseal() T }) T { return s.unseal() }
