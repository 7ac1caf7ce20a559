package equal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/streamtest/streamtest/internal/message"
)

// A message's content is written as bytes that are the same for two messages of one schema
// exactly if proto.Equal holds: each field that is set, and then the unknown ones.

// content returns that of the message at p, which is valid until the next call.
func (c *Comparer) content(m *plan, p pointer) []byte {
	c.scratch = c.appendMessage(c.scratch[:0], m, at(m.typ, p))
	return c.scratch
}

// Contents returns a string for each of n values, which are == if the values are equal, and
// otherwise not. Comparing those waits for memory once, and not at each part of a message.
// It returns nil unless the values point to generated messages, and there are no options.
func (c *Comparer) Contents(n int, value func(i int) Ref) []string {
	if c.options != nil || c.root.method != nil || !isMessagePointer(c.root.typ) || c.root.steps[0].elem.layout == nil {
		return nil
	}
	contents := make([]string, n)
	for i := range contents {
		if p := *(*pointer)(value(i).at); p != nil {
			contents[i] = string(c.content(c.root.steps[0].elem, p))
		}
	}
	return contents
}

func (c *Comparer) sameMessage(mx, my *plan, x, y pointer) bool {
	n := len(c.content(mx, x))
	c.scratch = c.appendMessage(c.scratch, my, at(my.typ, y))
	descriptor := func(m *plan, p pointer) any { return message.Open(reflect.NewAt(m.typ, p)).Descriptor() }
	return bytes.Equal(c.scratch[:n], c.scratch[n:]) && (mx == my && mx.layout != nil || descriptor(mx, x) == descriptor(my, y))
}

// sameMessages compares two values of different types, which can be equal only
// as a generated message and a dynamic one.
func (c *Comparer) sameMessages(x, y reflect.Value) bool {
	return isMessagePointer(x.Type()) && isMessagePointer(y.Type()) && !x.IsNil() && !y.IsNil() &&
		c.sameMessage(planFor(x.Type().Elem()), planFor(y.Type().Elem()), x.UnsafePointer(), y.UnsafePointer())
}

func isMessagePointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && planFor(t.Elem()).message
}

// appendMessage reads the struct v itself if it can. Otherwise it asks the message, and only once, since that is slow.
func (c *Comparer) appendMessage(b []byte, m *plan, v reflect.Value) []byte {
	l := m.layout
	if l == nil || l.Extensions > 0 && v.Field(l.Extensions).Len() > 0 {
		p := v.Addr()
		known, ok := c.contents[p.UnsafePointer()]
		if !ok {
			if known = c.appendFields(nil, message.Open(p), nil); c.contents == nil {
				c.contents = map[pointer][]byte{}
			}
			c.contents[p.UnsafePointer()] = known
		}
		return append(b, known...)
	}
	for _, slot := range l.Slots {
		f := v.Field(slot.Field)
		if slot.Oneof {
			if f.IsNil() || f.Elem().IsNil() {
				continue
			}
			f = f.Elem().Elem()
			slot, f = l.Member(f.Type()), f.Field(0)
		} else if !isSet(f, slot.Presence) {
			continue
		}
		b = c.appendValue(appendCount(b, firstField+slot.Index), f)
	}
	return appendUnknown(b, v.Field(l.Unknown).Bytes())
}

func isSet(f reflect.Value, presence bool) bool {
	switch f.Kind() {
	case reflect.Slice, reflect.Map:
		return f.Len() > 0 || presence && !f.IsNil()
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(f.Float()) != 0 // a negative zero is set
	}
	return !f.IsZero()
}

// A field's content follows its index plus firstField. An extension's follows 1 and its name, and 0 ends the fields.
const firstField = 2

func (c *Comparer) appendFields(b []byte, m message.Message, skip func(message.Field) bool) []byte {
	fields := m.Fields()
	sort.Slice(fields, func(i, j int) bool {
		return cmp.Or(fields[i].Index()-fields[j].Index(), strings.Compare(fields[i].Name, fields[j].Name)) < 0
	})
	for _, f := range fields {
		if skip != nil && skip(f) {
			continue
		}
		if b = appendCount(b, firstField+f.Index()); f.Index() < 0 {
			b = append(append(b, f.Name...), 0)
		}
		b = c.appendValue(b, reflect.ValueOf(f.Value))
	}
	return appendUnknown(b, m.Unknown())
}

func appendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendUnknown(b, unknown []byte) []byte {
	if b = appendCount(append(b, 0), len(unknown)); len(unknown) == 0 {
		return b
	}
	return append(b, byNumber(unknown)...)
}

// appendValue takes a field of a generated struct, or the Value of a message.Field.
func (c *Comparer) appendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.String:
		return append(appendCount(b, v.Len()), v.String()...)
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() { // in a list, a map or a oneof, that is an empty message
			return appendUnknown(b, nil)
		}
		return c.appendValue(b, v.Elem())
	case reflect.Struct:
		if v.CanAddr() {
			return c.appendMessage(b, planFor(v.Type()), v)
		}
		return c.appendFields(b, v.Interface().(message.Message), nil)
	case reflect.Slice:
		if b = appendCount(b, v.Len()); v.Type().Elem().Kind() == reflect.Uint8 {
			return append(b, v.Bytes()...)
		}
		for i := range v.Len() {
			b = c.appendValue(b, v.Index(i))
		}
		return b
	case reflect.Map:
		entries := make([]string, 0, v.Len())
		for it := v.MapRange(); it.Next(); {
			entries = append(entries, string(c.appendValue(c.appendValue(nil, it.Key()), it.Value())))
		}
		slices.Sort(entries)
		return append(appendCount(b, v.Len()), strings.Join(entries, "")...)
	}
	bits, _ := scalarBits(v)
	return binary.AppendUvarint(b, bits)
}

// byNumber sorts fields in the wire format. Their order counts only within one number.
func byNumber(wire []byte) []byte {
	var fields [][]byte
	for rest := wire; len(rest) > 0; {
		n := fieldLength(rest)
		if n <= 0 {
			return wire
		}
		fields, rest = append(fields, rest[:n]), rest[n:]
	}
	sort.SliceStable(fields, func(i, j int) bool {
		tagF, _ := binary.Uvarint(fields[i])
		tagG, _ := binary.Uvarint(fields[j])
		return tagF>>3 < tagG>>3
	})
	return bytes.Join(fields, nil)
}

// fieldLength measures the field that wire starts with, or returns 0 if it is malformed.
func fieldLength(wire []byte) (length int) {
	const varint, fixed64, delimited, startGroup, endGroup, fixed32 = 0, 1, 2, 3, 4, 5
	for groups := 0; length == 0 || groups > 0; {
		tag, n := binary.Uvarint(wire[length:])
		if n <= 0 {
			return 0
		}
		length += n
		var size uint64
		switch value, n := binary.Uvarint(wire[length:]); tag & 7 {
		case varint:
			size = uint64(n)
		case delimited:
			size = uint64(n) + min(value, math.MaxInt32)
		case fixed32:
			size = 4
		case fixed64:
			size = 8
		case startGroup:
			groups++
		case endGroup:
			groups--
		}
		if size > uint64(len(wire)-length) {
			return 0
		}
		length += int(size)
	}
	return length
}

// sameUndeclared compares what two messages hold outside their declared Go fields:
// extensions, unknown fields, and all of a dynamic message. It takes in a negative
// zero too, which go-cmp would not tell from a field that is not set.
func (c *Comparer) sameUndeclared(x, y reflect.Value) bool {
	generated := len(planFor(x.Type()).steps[0].elem.steps) > 0
	declared := func(f message.Field) bool {
		v := reflect.ValueOf(f.Value)
		return generated && f.Index() >= 0 && (!v.CanFloat() || v.Float() != 0 || !math.Signbit(v.Float()))
	}
	mx, my := message.Open(reflect.NewAt(x.Type(), address(x))), message.Open(reflect.NewAt(y.Type(), address(y)))
	return mx.Descriptor() == my.Descriptor() && bytes.Equal(c.appendFields(nil, mx, declared), c.appendFields(nil, my, declared))
}

// isDeclared reports whether a generated message's Go field stands for a part of its schema.
func isDeclared(f reflect.StructField) bool {
	return f.Tag.Get("protobuf") != "" || f.Tag.Get("protobuf_oneof") != ""
}

// isBookkeeping reports whether a struct's field holds no content. Messages from
// gogo/protobuf and older generators, which are compared as structs, note their
// size in one when they are marshalled.
func isBookkeeping(field string) bool { return field == "_" || field == "XXX_sizecache" }

// emptyIsUnset reports whether f is a message's field in which nil and empty are one value.
func emptyIsUnset(f reflect.StructField) bool {
	tag, kind := f.Tag.Get("protobuf"), f.Type.Kind()
	return (kind == reflect.Slice || kind == reflect.Map) &&
		(f.Name == "XXX_unrecognized" || strings.Contains(tag, ",rep,") || strings.Contains(tag, ",proto3") && !strings.Contains(tag, ",oneof"))
}
