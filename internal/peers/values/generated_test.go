package values

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/gofeaturespb"
	"google.golang.org/protobuf/types/known/apipb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/streamtest/streamtest/internal/peers/copies/pb"
	. "github.com/streamtest/streamtest/matchers"
)

var kinds = []any{(*structpb.Value_NullValue)(nil), (*structpb.Value_NumberValue)(nil), (*structpb.Value_StringValue)(nil),
	(*structpb.Value_BoolValue)(nil), (*structpb.Value_StructValue)(nil), (*structpb.Value_ListValue)(nil)}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// fill sets v as Go code may and a decoder never would, with nil elements, empty lists and
// nil oneofs. It has few values to choose from, so that many messages are equal.
func fill(r *rand.Rand, v reflect.Value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Struct:
		for _, i := range r.Perm(t.NumField())[:min(2, t.NumField())] {
			if f := v.Field(i); f.CanSet() && t.Field(i).Tag != "" {
				fill(r, f)
			}
		}
		if m, ok := v.Addr().Interface().(proto.Message); ok {
			addHidden(r, m)
		}
	case reflect.Interface:
		kind := reflect.New(reflect.TypeOf(oneOf(r, kinds...))).Elem()
		fill(r, kind)
		v.Set(kind)
	case reflect.Pointer:
		if r.IntN(4) > 0 {
			v.Set(reflect.New(t.Elem()))
			fill(r, v.Elem())
		}
	case reflect.Slice:
		n := r.IntN(3)
		v.Set(reflect.MakeSlice(t, n, n))
		for i := range n {
			fill(r, v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range r.IntN(3) {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			fill(r, key)
			fill(r, value)
			v.SetMapIndex(key, value)
		}
	case reflect.String:
		v.SetString(oneOf(r, "", "a"))
	case reflect.Bool:
		v.SetBool(oneOf(r, false, true))
	case reflect.Float32, reflect.Float64:
		v.SetFloat(oneOf(r, 0, 1, math.Copysign(0, -1), math.NaN(), -math.NaN()))
	default:
		v.Set(reflect.ValueOf(r.IntN(2)).Convert(t))
	}
}

// addHidden sets what no exported field holds.
func addHidden(r *rand.Rand, m proto.Message) {
	if r.IntN(8) == 0 {
		a, b := []byte{0xf8, 0x70, 1}, []byte{0xf0, 0x70, 1}
		m.ProtoReflect().SetUnknown(oneOf(r, []byte{}, a, slices.Concat(a, b), slices.Concat(b, a)))
	}
	switch m := m.(type) {
	case *descriptorpb.FeatureSet:
		if r.IntN(2) == 0 {
			proto.SetExtension(m, gofeaturespb.E_Go, &gofeaturespb.GoFeatures{LegacyUnmarshalJsonEnum: oneOf(r, nil, new(bool))})
		}
	case *pb.Order:
		oneOf(r, m.ClearId, func() { m.SetId(0) }, func() { m.SetB(math.NaN()) }, func() { m.SetTags([]string{}) },
			func() { m.SetId(1); m.ClearId() }, func() { m.SetChild(&pb.Order{}) }, func() { proto.SetExtension(m, pb.E_Note, "") })()
	}
}

func TestGeneratedMessagesCompareAsProtoEqualDoes(t *testing.T) {
	agree[*structpb.Value](t)
	agree[*structpb.ListValue](t)
	agree[*structpb.Struct](t)
	agree[*apipb.Api](t)
	agree[*wrapperspb.FloatValue](t)
	agree[*wrapperspb.BytesValue](t)
	agree[*descriptorpb.UninterpretedOption](t)
	agree[*descriptorpb.FeatureSet](t)
	agree[*descriptorpb.FeatureSetDefaults](t)
	agree[*pb.Order](t)
}

func agree[M proto.Message](t *testing.T) {
	r, messages := rand.New(rand.NewPCG(1, 2)), make([]M, 150)
	for i := range messages {
		fill(r, reflect.ValueOf(&messages[i]).Elem())
	}
	var distinct []M
	for _, x := range messages {
		if !slices.ContainsFunc(distinct, func(y M) bool { return proto.Equal(x, y) }) {
			distinct = append(distinct, x)
		}
		dynamic := dynamicpb.NewMessage(x.ProtoReflect().Descriptor())
		proto.Merge(dynamic, x)
		for _, y := range messages {
			for _, x := range []proto.Message{x, dynamic} {
				if same, err := EmitInOrder(x).Match([]proto.Message{y}); err != nil || same != proto.Equal(x, y) {
					t.Fatalf("%T {%v} and {%v}: %v, %v", x, x, y, same, err)
				}
			}
		}
	}
	// Lists are hashed. Each message is wanted in the form of the first that equals it.
	var want []M
	for _, x := range slices.Backward(messages) {
		want = append(want, distinct[slices.IndexFunc(distinct, func(y M) bool { return proto.Equal(x, y) })])
	}
	if report := Diff(want, messages); report != "" {
		t.Error(report)
	}
	if ok, err := EmitNoDuplicates().Match(distinct); !ok || len(distinct) < 5 || len(distinct) == len(messages) {
		t.Errorf("%d distinct values of %T: %v, %v", len(distinct), messages[0], ok, err)
	}
}
