package equal

import (
	"bytes"
	"reflect"
	"strings"
	"unsafe"
)

// Messages are reached through reflection, so that users who have none do not
// depend on the protobuf module.
const protoreflect = "google.golang.org/protobuf/reflect/protoreflect"

func messageRule(t reflect.Type) *rule {
	open, ok := reflect.PointerTo(t).MethodByName("ProtoReflect")
	if !ok || t.Kind() != reflect.Struct || open.Type.NumIn() != 1 || open.Type.NumOut() != 1 || open.Type.Out(0).PkgPath() != protoreflect {
		return nil
	}
	for i := range t.NumField() {
		if t.Field(i).Anonymous {
			return nil // a struct that embeds a message has more to it
		}
	}
	api := newMessageAPI(open.Type.Out(0))
	return &rule{message: true, equal: func(x, y unsafe.Pointer) bool {
		return api.equal(call(open.Func, reflect.NewAt(t, x)), call(open.Func, reflect.NewAt(t, y)))
	}}
}

// messageAPI holds the indexes of protoreflect.Message's methods.
type messageAPI struct {
	descriptor, each, has, get, unknown int

	visitor     reflect.Type  // what Range takes
	valuesEqual reflect.Value // protoreflect.Value.Equal
}

func newMessageAPI(message reflect.Type) *messageAPI {
	descriptor, _ := message.MethodByName("Descriptor")
	each, _ := message.MethodByName("Range")
	has, _ := message.MethodByName("Has")
	get, _ := message.MethodByName("Get")
	unknown, _ := message.MethodByName("GetUnknown")
	valuesEqual, ok := get.Type.Out(0).MethodByName("Equal")
	if !ok {
		panic("comparing messages needs google.golang.org/protobuf v1.29 or later")
	}
	return &messageAPI{descriptor.Index, each.Index, has.Index, get.Index, unknown.Index, each.Type.In(0), valuesEqual.Func}
}

func (api *messageAPI) equal(x, y reflect.Value) bool {
	if !call(x.Method(api.descriptor)).Equal(call(y.Method(api.descriptor))) ||
		!bytes.Equal(call(x.Method(api.unknown)).Bytes(), call(y.Method(api.unknown)).Bytes()) {
		return false
	}
	same, surplus := true, 0
	has, get := y.Method(api.has), y.Method(api.get)
	api.eachField(x, func(field, value reflect.Value) {
		surplus++
		same = same && call(has, field).Bool() && call(api.valuesEqual, value, call(get, field)).Bool()
	})
	api.eachField(y, func(_, _ reflect.Value) { surplus-- })
	return same && surplus == 0
}

func (api *messageAPI) eachField(message reflect.Value, visit func(field, value reflect.Value)) {
	goOn := []reflect.Value{reflect.ValueOf(true)}
	message.Method(api.each).Call([]reflect.Value{reflect.MakeFunc(api.visitor, func(args []reflect.Value) []reflect.Value {
		visit(args[0], args[1])
		return goOn
	})})
}

func call(f reflect.Value, args ...reflect.Value) reflect.Value { return f.Call(args)[0] }

// addMessageFields adds the declared fields of a generated message. Only a
// scalar has a single representation: a list may be nil or empty, and a nested
// message may not have been decoded yet.
func addMessageFields(t reflect.Type, sure, likely *plan) {
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Tag.Get("protobuf") == "" && f.Tag.Get("protobuf_oneof") == "" {
			continue
		}
		if k := f.Type.Kind(); k == reflect.String || k <= reflect.Uint64 {
			sure.addStructure(f.Type, f.Offset)
		} else {
			likely.add(f.Type, f.Offset)
		}
	}
}

// isBookkeeping reports whether a generated message's field holds no content.
func isBookkeeping(field string) bool {
	return field == "state" || field == "sizeCache" || field == "XXX_raceDetectHookData"
}

// isSchema reports whether t is an interface to a part of a schema.
func isSchema(t reflect.Type) bool {
	return t.Kind() == reflect.Interface && t.PkgPath() == protoreflect &&
		(strings.HasSuffix(t.Name(), "Descriptor") || strings.HasSuffix(t.Name(), "Type"))
}

// schemaName stands in for a schema in a report.
func schemaName(schema reflect.Value) reflect.Value {
	if !schema.IsNil() {
		if name := schema.MethodByName("FullName"); name.IsValid() {
			return call(name)
		}
	}
	return reflect.ValueOf(schema.Type().Name())
}
