// Package message reads protobuf messages, for comparing and for printing.
//
// It reaches protoreflect's API by reflection, so that users who have no
// messages do not depend on the protobuf module. Each method is looked up by a
// constant name: any other lookup makes the linker keep every method of every
// type, which slows each link of a user's test.
package message

import (
	"reflect"
	"sync"
)

// Is reports whether t is the struct type of a message. A struct that embeds a
// message has its methods too, but is not one.
func Is(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	open, ok := reflect.PointerTo(t).MethodByName("ProtoReflect")
	if !ok || open.Type.NumIn() != 1 || open.Type.NumOut() != 1 ||
		open.Type.Out(0).PkgPath() != "google.golang.org/protobuf/reflect/protoreflect" {
		return false
	}
	for i := range t.NumField() {
		if t.Field(i).Anonymous {
			return false
		}
	}
	return true
}

// A Message is a protoreflect.Message.
type Message struct {
	value   reflect.Value
	methods *methods
}

// Open returns the message that pointer leads to.
func Open(pointer reflect.Value) Message {
	m := call(methodsOf(pointer.Type()).open, pointer).Elem()
	return Message{m, methodsOf(m.Type())}
}

// Pointer returns what Open takes.
func (m Message) Pointer() reflect.Value { return call(m.value.MethodByName("Interface")).Elem() }

// Descriptor returns the message's schema, which is comparable, or nil if it has none.
func (m Message) Descriptor() any { return call(m.methods.descriptor, m.value).Interface() }

// Name returns the message's name in its schema, with the package if full is set.
func (m Message) Name(full bool) string {
	descriptor := reflect.ValueOf(m.Descriptor())
	if full {
		return call(descriptor.MethodByName("FullName")).String()
	}
	return call(descriptor.MethodByName("Name")).String()
}

// Unknown returns the fields that the schema lacks, in the wire format.
func (m Message) Unknown() []byte { return call(m.methods.unknown, m.value).Bytes() }

// A Field is a field of a message that is set.
type Field struct {
	// Name is as in the .proto file. An extension's is in brackets.
	Name string
	// Value is a bool, a number, a string, a []byte, an [Enum], a [Message], or
	// a []any or map[any]any of those.
	Value      any
	descriptor any
}

// An Enum is the number of an enum's constant.
type Enum int32

// Fields returns the fields that are set, in no fixed order.
func (m Message) Fields() []Field {
	fields := make([]Field, 0, 4)
	m.methods.each(m.value, func(descriptor, value reflect.Value) {
		d := descriptor.Interface().(interface{ TextName() string })
		fields = append(fields, Field{d.TextName(), plain(value), d})
	})
	return fields
}

// Number returns the field's number in its message.
func (f Field) Number() int64 {
	return call(reflect.ValueOf(f.descriptor).MethodByName("Number")).Int()
}

// Index returns the field's place among those that its message declares, or -1 for an extension.
func (f Field) Index() int {
	if f.Name[0] == '[' {
		return -1
	}
	return f.descriptor.(interface{ Index() int }).Index()
}

// Constant returns the name of e, which is among the field's values, or "".
func (f Field) Constant(e Enum) string {
	descriptor := reflect.ValueOf(f.descriptor)
	if ofValues := call(descriptor.MethodByName("MapValue")); !ofValues.IsNil() {
		descriptor = ofValues
	}
	if constant := byNumber(call(call(descriptor.MethodByName("Enum")).MethodByName("Values")), int(e)); !constant.IsNil() {
		return call(constant.MethodByName("Name")).String()
	}
	return ""
}

// byNumber finds the descriptor of a field or a constant in a list of them.
func byNumber(list reflect.Value, number int) reflect.Value {
	find := list.MethodByName("ByNumber")
	return call(find, reflect.ValueOf(number).Convert(find.Type().In(0)))
}

// plain turns a protoreflect.Value or MapKey into a field's Value.
func plain(boxed reflect.Value) any {
	content := boxed.Interface().(interface{ Interface() any }).Interface()
	v := reflect.ValueOf(content)
	if v.Kind() == reflect.Int32 && v.Type() != reflect.TypeFor[int32]() {
		return Enum(v.Int())
	}
	if v.Kind() != reflect.Pointer && v.Kind() != reflect.Struct {
		return content
	}
	switch methods := methodsOf(v.Type()); {
	case methods.unknown.IsValid():
		return Message{v, methods}
	case methods.rangeOver.IsValid():
		entries := map[any]any{}
		methods.each(v, func(key, value reflect.Value) { entries[plain(key)] = plain(value) })
		return entries
	default:
		list := make([]any, content.(interface{ Len() int }).Len())
		for i := range list {
			list[i] = plain(call(methods.get, v, reflect.ValueOf(i)))
		}
		return list
	}
}

// methods are those that one type has, as functions that take the receiver first.
type methods struct{ open, descriptor, unknown, rangeOver, get reflect.Value }

var methodsByType sync.Map

func methodsOf(t reflect.Type) *methods {
	if m, ok := methodsByType.Load(t); ok {
		return m.(*methods)
	}
	function := func(m reflect.Method, _ bool) reflect.Value { return m.Func }
	m := &methods{function(t.MethodByName("ProtoReflect")), function(t.MethodByName("Descriptor")),
		function(t.MethodByName("GetUnknown")), function(t.MethodByName("Range")), function(t.MethodByName("Get"))}
	methodsByType.Store(t, m)
	return m
}

var goOn = []reflect.Value{reflect.ValueOf(true)}

// each visits the pairs of a message or a map.
func (m *methods) each(pairs reflect.Value, visit func(key, value reflect.Value)) {
	m.rangeOver.Call([]reflect.Value{pairs, reflect.MakeFunc(m.rangeOver.Type().In(1), func(pair []reflect.Value) []reflect.Value {
		visit(pair[0], pair[1])
		return goOn
	})})
}

func call(f reflect.Value, args ...reflect.Value) reflect.Value { return f.Call(args)[0] }
