package harness

import (
	"fmt"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
)

// Stream is a flow of records of type T. An *Input and every operator's result
// is one. A stream may feed any number of operators and sinks.
type Stream[T any] interface{ flow.Streamer[T] }

type stream[T any] = flow.Stream[T]

// Keyed is a stream whose records are grouped by a key of type K.
type Keyed[K comparable, T any] struct{ stream keyed.Stream[K, T] }

// KeyBy groups a stream by key, for an operator with state. key may be called
// more than once for a record, and must give the same result each time.
func KeyBy[K comparable, T any](in Stream[T], key func(T) K) Keyed[K, T] {
	if key == nil {
		t := testOf(in)
		t.Helper()
		t.Fatalf("harness: KeyBy: the key function is nil")
	}
	return Keyed[K, T]{keyed.Stream[K, T]{From: in, Key: key}}
}

// All gives every record the same key, for a window over the whole stream.
func All[T any](in Stream[T]) Keyed[struct{}, T] {
	return KeyBy(in, func(T) struct{} { return struct{}{} })
}

// Union merges streams of one type. Its watermark is the least of theirs,
// leaving out those that are idle.
func Union[T any](in ...Stream[T]) Stream[T] {
	if len(in) == 0 {
		panic("harness: Union: there are no streams; pass at least one")
	}
	union, ok := flow.Union[T](in)
	if !ok {
		t := testOf(in[0])
		t.Helper()
		t.Fatalf("harness: Union: the streams belong to two harnesses; build the whole pipeline on one")
	}
	return union
}

// OperatorOption changes an operator or a sink.
type OperatorOption = flow.Option

// Name names an operator or sink in failures, transcripts and pictures. The
// default is its kind and the line that made it.
func Name(name string) OperatorOption { return flow.Name(name) }

func testOf[T any](in Stream[T]) TB { return flow.RuntimeOf(in).T }

func (k Keyed[K, T]) runtime() *flow.Runtime { return flow.RuntimeOf(k.stream.From) }

// required is the mistake of a nil function, if missing.
func required(missing bool, name string) error {
	if missing {
		return fmt.Errorf("%s is nil; pass a function", name)
	}
	return nil
}
