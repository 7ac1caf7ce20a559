package actual

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/streamtest/streamtest/internal/collect"
)

// MaxSequence is the most elements read from an iter.Seq, so that an endless
// one is an error and not a hang.
const MaxSequence = 10_000_000

// Read takes a snapshot of v. A sink's values come with their stamps only if
// stamps is set. The error for anything but a sink, a slice or a sequence says
// what v is and what would do.
func Read(v any, stamps bool) (Output, error) {
	switch rv := reflect.ValueOf(v); {
	case v == nil:
		return Output{}, refuse("nil")
	case rv.Kind() == reflect.Slice:
		return List(rv), nil
	case isSinkPointer(rv):
		if rv.IsNil() {
			return Output{}, fmt.Errorf("the sink is a nil %T; make one with harness.Collect or testsink.New", v)
		}
		return readSink(rv, stamps), nil
	case rv.Kind() == reflect.Func && rv.Type().CanSeq():
		if rv.IsNil() {
			return Output{}, refuse(fmt.Sprintf("a nil %T", v))
		}
		return drain(rv, MaxSequence)
	}
	return Output{}, refuse(fmt.Sprintf("a %T", v))
}

// sinkMethods holds a sink type's Values and Records, which are slow to look up.
var sinkMethods sync.Map

func readSink(sink reflect.Value, stamps bool) Output {
	known, ok := sinkMethods.Load(sink.Type())
	if !ok {
		values, _ := sink.Type().MethodByName("Values")
		records, _ := sink.Type().MethodByName("Records")
		known = &[2]reflect.Method{values, records}
		sinkMethods.Store(sink.Type(), known)
	}
	methods := known.(*[2]reflect.Method)
	if stamps {
		return List(methods[1].Func.Call([]reflect.Value{sink})[0])
	}
	// To wait for nothing brings the sink up to date with its harness or channel.
	_ = sink.Interface().(interface {
		Wait(context.Context, int) error
	}).Wait(context.Background(), 0)
	values := reflect.New(methods[0].Type.Out(0))
	collect.LogOf(sink.Interface().(collect.Sink)).Values(values.Interface(), false, nil)
	return Values(values.Elem())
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
