package show

import "reflect"

// Protobuf messages are read through their ProtoReflect method, by reflection,
// so that users who have no protobuf do not get it as a dependency.

func isMessage(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	ptr := reflect.PointerTo(t)
	if _, ok := ptr.MethodByName("ProtoReflect"); !ok {
		return false
	}
	// A struct that embeds a message has the method too, and other fields.
	return attempt(func() bool {
		return call(call(reflect.New(t), "ProtoReflect"), "Interface").Elem().Type() == ptr
	})
}

// printMessage prints the fields that are set, in the order of their numbers.
func printMessage(p *Printer, v reflect.Value, n naming) {
	message := call(pointerTo(v), "ProtoReflect")
	if descriptor := call(message, "Descriptor"); !descriptor.IsNil() {
		if n == qualifiedName {
			p.text(call(descriptor, "FullName").String())
		} else {
			p.text(call(descriptor, "Name").String())
		}
		p.protoEntries(message, func(field, value reflect.Value) reflect.Value {
			name := field.Interface().(interface{ TextName() string }).TextName()
			p.text(name + ": ")
			p.named(name, func() { p.protoValue(field, value) })
			return call(field, "Number")
		})
	}
	if unknown := call(message, "GetUnknown"); unknown.Len() > 0 {
		p.text("+")
		p.dynamic(unknown, noName)
	}
}

// protoEntries prints the pairs of a protoreflect Message or Map. The function
// entry prints one, and returns what to sort it by.
func (p *Printer) protoEntries(pairs reflect.Value, entry func(key, value reflect.Value) reflect.Value) {
	var list [][2]reflect.Value
	each := pairs.MethodByName("Range")
	each.Call([]reflect.Value{reflect.MakeFunc(each.Type().In(0), func(pair []reflect.Value) []reflect.Value {
		list = append(list, [2]reflect.Value(pair))
		return []reflect.Value{reflect.ValueOf(true)}
	})})
	p.entries(len(list), func(yield func(reflect.Value) bool) {
		for _, pair := range list {
			if !yield(entry(pair[0], pair[1])) {
				return
			}
		}
	})
}

func (p *Printer) protoValue(field, value reflect.Value) {
	switch v := unbox(value); {
	case v.Type().Name() == "EnumNumber":
		name := ""
		if constant := call(call(call(field, "Enum"), "Values"), "ByNumber", v); !constant.IsNil() {
			name = call(constant, "Name").String()
		}
		p.constant(name, func() { p.dynamic(v, noName) })
	case v.Kind() == reflect.Slice: // nil and empty bytes are one value
		p.quote(string(v.Bytes()))
	case v.NumMethod() == 0:
		p.dynamic(v, noName)
	case v.MethodByName("Descriptor").IsValid():
		p.dynamic(call(v, "Interface").Elem(), noName)
	case v.MethodByName("Range").IsValid():
		p.protoEntries(v, func(key, value reflect.Value) reflect.Value {
			key = addressable(unbox(key))
			p.key(p.plan(key.Type()), key)
			p.protoValue(call(field, "MapValue"), value)
			return key
		})
	default:
		p.text("[")
		p.list(int(call(v, "Len").Int()), func(i int) { p.protoValue(field, call(v, "Get", reflect.ValueOf(i))) })
		p.text("]")
	}
}

// unbox returns what a protoreflect Value or MapKey holds.
func unbox(v reflect.Value) reflect.Value {
	return reflect.ValueOf(v.Interface().(interface{ Interface() any }).Interface())
}
