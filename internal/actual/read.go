package actual

import (
	"fmt"
	"reflect"

	"github.com/streamtest/streamtest/testsink"
)

// MaxSequence is the most elements read from an iter.Seq, so that an endless
// one is an error and not a hang.
const MaxSequence = 10_000_000

// Read takes a snapshot of v. The error for anything but a sink, a slice or a
// sequence says what v is and what would do.
func Read(v any) (Output, error) { return read(v, true) }

func read(v any, stamps bool) (Output, error) {
	switch rv := reflect.ValueOf(v); {
	case v == nil:
		return Output{}, refuse("nil")
	case rv.Kind() == reflect.Slice:
		return List(rv), nil
	case isSinkPointer(rv):
		if rv.IsNil() {
			return Output{}, fmt.Errorf("the sink is a nil %T; make one with harness.Collect or testsink.New", v)
		}
		if !stamps {
			return Values(rv.MethodByName("Values").Call(nil)[0]), nil
		}
		return List(rv.MethodByName("Records").Call(nil)[0]), nil
	case rv.Kind() == reflect.Func && rv.Type().CanSeq():
		if rv.IsNil() {
			return Output{}, refuse(fmt.Sprintf("a nil %T", v))
		}
		return drain(rv, MaxSequence)
	}
	return Output{}, refuse(fmt.Sprintf("a %T", v))
}

// ReadAs is Read for a caller that expects values of type T. It reads a
// Sink[T] faster, and leaves a sink's stamps out unless they are needed.
func ReadAs[T any](v any, stamps bool) (Output, error) {
	sink, _ := v.(*testsink.Sink[T])
	switch {
	case sink == nil:
		return read(v, stamps)
	case stamps:
		return List(reflect.ValueOf(sink.Records())), nil
	}
	return Values(reflect.ValueOf(sink.Values())), nil
}

func refuse(what string) error {
	return fmt.Errorf("got %s, but need a sink (from harness.Collect or testsink.New), a slice or an iter.Seq", what)
}

func drain(seq reflect.Value, limit int) (Output, error) {
	list := reflect.New(reflect.SliceOf(seq.Type().In(0).In(0))).Elem()
	for v := range seq.Seq() {
		n := list.Len()
		if n == limit {
			return Output{}, fmt.Errorf("the sequence has more than %d elements; if it does end, collect it into a slice", limit)
		}
		list.Grow(1)
		list.SetLen(n + 1)
		list.Index(n).Set(v)
	}
	return List(list), nil
}

// SinkLen counts the records in v without copying them, if v is a sink.
func SinkLen(v any) (n int, isSink bool) {
	if rv := reflect.ValueOf(v); isSinkPointer(rv) && !rv.IsNil() {
		return v.(interface{ Len() int }).Len(), true
	}
	return 0, false
}

func isSinkPointer(v reflect.Value) bool {
	return v.Kind() == reflect.Pointer && isFromTestsink(v.Type().Elem(), "Sink[")
}
