package actual

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/streamtest/streamtest/internal/equal"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/testsink"
)

// Stamp is a testsink.Record without its value.
type Stamp struct {
	Time    time.Time
	Window  testsink.Window
	Subtask int
}

// Output is a list of values of one static type, with stamps if it was made
// from records. It may share memory with a slice that it was made from.
type Output struct {
	list    reflect.Value
	elem    reflect.Type
	refs    equal.Refs
	stamped bool
	// Rounded says that the times are a harness's, which rounds them down to a millisecond.
	Rounded bool
}

// Values views a slice as bare values, even if they are records.
func Values(list reflect.Value) Output {
	return Output{list: list, elem: list.Type().Elem(), refs: equal.Elements(list)}
}

// List views a slice of records as stamped values, and any other as bare ones.
func List(list reflect.Value) Output {
	o := Values(list)
	if IsRecord(o.elem) {
		o.elem, o.stamped = o.elem.Field(0).Type, true
	}
	return o
}

// Len counts the values.
func (o *Output) Len() int { return o.list.Len() }

// Type is the static type of the values, which may be an interface type.
func (o *Output) Type() reflect.Type { return o.elem }

// Stamped reports whether the values came as records, from a sink or otherwise.
// A record's time may still be zero.
func (o *Output) Stamped() bool { return o.stamped }

// Value returns value i.
func (o *Output) Value(i int) any { return o.Reflect(i).Interface() }

// Reflect returns value i, addressable and of type Type.
func (o *Output) Reflect(i int) reflect.Value {
	if o.stamped {
		return o.list.Index(i).Field(0)
	}
	return o.list.Index(i)
}

// Ref refers to value i, which must be less than Len.
func (o *Output) Ref(i int) equal.Ref { return o.refs.At(i) } // Value is a record's first field

// Select returns a copy of the values, or records, for which keep holds.
func (o *Output) Select(keep func(i int) bool) Output {
	list, n := reflect.MakeSlice(o.list.Type(), o.Len(), o.Len()), 0
	for i := range o.Len() {
		if keep(i) {
			list.Index(n).Set(o.list.Index(i))
			n++
		}
	}
	return Output{list.Slice(0, n), o.elem, equal.Elements(list), o.stamped, o.Rounded}
}

// Stamp returns what came with value i: the zero Stamp unless Stamped.
func (o *Output) Stamp(i int) Stamp {
	if !o.stamped {
		return Stamp{}
	}
	record := o.list.Index(i)
	return Stamp{field[time.Time](record, 1), field[testsink.Window](record, 2), field[int](record, 3)}
}

func field[T any](record reflect.Value, i int) T {
	return *record.Field(i).Addr().Interface().(*T)
}

// IsRecord reports whether t is a testsink.Record of any value type.
func IsRecord(t reflect.Type) bool { return isFromTestsink(t, "Record[") }

func isFromTestsink(t reflect.Type, prefix string) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == reflect.TypeFor[testsink.Window]().PkgPath() &&
		strings.HasPrefix(t.Name(), prefix)
}

// One views a single value or record as a list.
func One(v reflect.Value) Output {
	return List(reflect.Append(reflect.Zero(reflect.SliceOf(v.Type())), v))
}

// Dropped views late records, with the static type that all their values have if there is
// one, so that to expect another is an error.
func Dropped(kept []link.Dropped) Output {
	// A struct with Record's fields stands in for a Record[T], which reflection cannot make.
	fields := reflect.VisibleFields(reflect.TypeFor[testsink.Record[any]]())
	if len(kept) > 0 && !slices.ContainsFunc(kept, func(d link.Dropped) bool {
		return d.Value == nil || reflect.TypeOf(d.Value) != reflect.TypeOf(kept[0].Value)
	}) {
		fields[0].Type = reflect.TypeOf(kept[0].Value)
	}
	list := reflect.MakeSlice(reflect.SliceOf(reflect.StructOf(fields)), len(kept), len(kept))
	for i, d := range kept {
		if list.Index(i).Field(1).Set(reflect.ValueOf(d.Time)); d.Value != nil {
			list.Index(i).Field(0).Set(reflect.ValueOf(d.Value))
		}
	}
	return Output{list, fields[0].Type, equal.Elements(list), true, true}
}
