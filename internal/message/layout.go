package message

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// A Layout says where a generated struct keeps its message's content. Reading it there is
// many times as fast as [Message.Fields].
type Layout struct {
	// Slots are the declared fields, in the schema's order.
	Slots []Slot
	// Unknown and Extensions are the indexes of those fields of the struct. Extensions is 0 if there is none.
	Unknown, Extensions int

	fields reflect.Value // a protoreflect.FieldDescriptors
}

// A Slot is a field of a generated struct.
type Slot struct {
	Field    int  // in the struct
	Index    int  // in the schema, as [Field.Index] gives it
	Presence bool // an empty value that is not nil counts as set
	Oneof    bool // it is an interface; see [Layout.Member]
}

// LayoutOf returns the layout of a message's struct type. It is nil unless the open API's
// generator made t, since opaque and dynamic messages keep their content to themselves.
func LayoutOf(t reflect.Type) *Layout {
	if t.NumField() == 0 || t.Field(0).Type.Name() != "MessageState" {
		return nil
	}
	l := &Layout{fields: call(reflect.ValueOf(Open(reflect.New(t)).Descriptor()).MethodByName("Fields"))}
	for i := 1; i < t.NumField(); i++ {
		switch f := t.Field(i); {
		case f.Name == "sizeCache":
		case f.Name == "unknownFields" && f.Type.Kind() == reflect.Slice:
			l.Unknown = i
		case f.Name == "extensionFields":
			l.Extensions = i
		case f.IsExported() && f.Tag.Get("protobuf_oneof") != "":
			l.Slots = append(l.Slots, Slot{Field: i, Oneof: true})
		case f.IsExported() && f.Tag.Get("protobuf") != "":
			l.Slots = append(l.Slots, l.slot(f))
		default:
			return nil
		}
	}
	if l.Unknown == 0 {
		return nil
	}
	return l
}

// members has the Slot of each type that a oneof has held. As a field of Layout, the generic
// code of a sync.Map would be compiled again in each user's package.
var members sync.Map

// Member returns the only slot of the struct that a oneof points to.
func (l *Layout) Member(t reflect.Type) Slot {
	s, ok := members.Load(t)
	if !ok {
		s, _ = members.LoadOrStore(t, l.slot(t.Field(0)))
	}
	return s.(Slot)
}

// slot looks a field up by the number in its tag, such as "varint,3,opt,name=id".
func (l *Layout) slot(f reflect.StructField) Slot {
	number, _ := strconv.Atoi(strings.Split(f.Tag.Get("protobuf"), ",")[1])
	descriptor := byNumber(l.fields, number).Interface().(interface {
		Index() int
		HasPresence() bool
	})
	return Slot{Field: f.Index[0], Index: descriptor.Index(), Presence: descriptor.HasPresence()}
}
