package values

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/gomega"
	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/apipb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	. "github.com/streamtest/streamtest/matchers"
)

func TestDecimalsCompareByValue(t *testing.T) {
	var want, got []decimal.Decimal
	for i := range int64(2000) {
		want, got = append(want, decimal.New(i, 0)), append(got, decimal.New((1999-i)*100, -2))
	}
	g := NewWithT(t)
	g.Expect(got).To(EmitInAnyOrder(want...))
	got[0] = decimal.New(5, -1)
	g.Expect(Diff(want, got)).To(ContainSubstring("1 missing, 1 unexpected, 1999 matched"))
}

func TestDecimalsOfAnotherScaleNeedNoSearch(t *testing.T) {
	var want, got []decimal.Decimal
	for i := range int64(30_000) { // pair by pair, that would pass the limit
		want, got = append(want, decimal.New(i, 0)), append(got, decimal.New((29_999-i)*100, -2))
	}
	NewWithT(t).Expect(got).To(And(EmitInAnyOrder(want...), EmitAtLeast(want[:5000]...)))
}

func TestMessagesCompareAsProtoEqualDoes(t *testing.T) {
	g := NewWithT(t)
	decode := func(from, into proto.Message) proto.Message {
		wire, err := proto.Marshal(from)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(proto.Unmarshal(wire, into)).To(Succeed())
		return into
	}
	unknown := func(fields ...[]byte) proto.Message {
		m := &apipb.Api{Name: "a"}
		m.ProtoReflect().SetUnknown(slices.Concat(fields...))
		return m
	}
	one, two, text := []byte{0x50, 1}, []byte{0x50, 0x80, 2}, []byte{0x5a, 2, 'h', 'i'}
	group, fixed := []byte{0x63, 0x08, 1, 0x64}, []byte{0x6d, 1, 2, 3, 4, 0x71, 1, 2, 3, 4, 5, 6, 7, 8}
	object := func(a, b any) proto.Message {
		m, err := structpb.NewStruct(map[string]any{"a": a, "b": b})
		g.Expect(err).NotTo(HaveOccurred())
		return m
	}
	var messages []proto.Message
	for _, m := range []proto.Message{&apipb.Api{}, &apipb.Api{Name: "a"}, &apipb.Api{Version: "a"}, &apipb.Api{Methods: []*apipb.Method{}},
		unknown(one), unknown(one, two), unknown(two, one), unknown(one, text, group, fixed), unknown(fixed, group, text, one),
		&apipb.Api{Syntax: 1}, &apipb.Mixin{}, wrapperspb.Double(0), wrapperspb.Double(math.Copysign(0, -1)), wrapperspb.Double(math.NaN()),
		wrapperspb.Bytes([]byte("a")), wrapperspb.Bytes([]byte("b")), structpb.NewBoolValue(true), structpb.NewNumberValue(math.Copysign(0, -1)),
		object(1, 2), object(2, 1), object([]any{"x", "y"}, nil), object([]any{"y", "x"}, nil),
		&descriptorpb.FileOptions{}, &descriptorpb.FileOptions{GoPackage: new(string)},
		&apipb.Api{Methods: []*apipb.Method{{Name: "get"}}}, structpb.NewNumberValue(0), structpb.NewBoolValue(false)} {
		messages = append(messages, m, decode(m, m.ProtoReflect().New().Interface()), decode(m, dynamicpb.NewMessage(m.ProtoReflect().Descriptor())))
	}
	for _, options := range [][]cmp.Option{nil, {cmpopts.EquateEmpty()}} {
		for _, x := range messages {
			for _, y := range messages {
				if x.ProtoReflect().Descriptor() != y.ProtoReflect().Descriptor() && proto.Size(x)+proto.Size(y) > 0 {
					continue
				}
				report := Diff([]proto.Message{x}, []proto.Message{y}, options...)
				g.Expect(report).NotTo(ContainSubstring("cannot"))
				g.Expect(report == "").To(Equal(proto.Equal(x, y)), "%v and %v under %v: %s", x, y, options, report)
				// A longer list is hashed.
				list := []proto.Message{x, y}
				for i := range 9 {
					list = append(list, wrapperspb.Int32(int32(i)))
				}
				g.Expect(EmitNoDuplicates().With(options...).Match(list)).To(Equal(report != ""), "%v and %v under %v", x, y, options)
			}
		}
	}
}

func TestOptionsAndReportsReachIntoMessages(t *testing.T) {
	var want, got []*apipb.Api
	for i := range 50 {
		want = append(want, &apipb.Api{Name: strconv.Itoa(i), Version: "1"})
		got = append(got, &apipb.Api{Name: strconv.Itoa(49 - i), Version: "2"})
	}
	g := NewWithT(t)
	g.Expect(Diff(want, got)).To(ContainSubstring(`Version: want "1", got "2"`))
	g.Expect(Diff(want[:1], got)).To(And(ContainSubstring("Version: want"), Not(ContainSubstring("Name: want"))), "its near miss comes last")
	g.Expect(got).To(EmitInAnyOrder(want...).With(cmpopts.IgnoreFields(apipb.Api{}, "Version")))
	g.Expect(got).To(EmitInAnyOrder(want...).With(protocmp.Transform(), protocmp.IgnoreFields(&apipb.Api{}, "version")))
}

func TestAnEmbeddedMessageHidesNoField(t *testing.T) {
	type envelope struct {
		*apipb.Api
		Offset int
	}
	NewWithT(t).Expect([]envelope{{&apipb.Api{}, 1}}).NotTo(EmitInOrder(envelope{&apipb.Api{}, 2}))
}

func TestAnIgnoredFieldLeavesTheRestOfAMessageToItsContent(t *testing.T) {
	g, noName := NewWithT(t), cmpopts.IgnoreFields(apipb.Api{}, "Name")
	unknown := &apipb.Api{Name: "b"}
	unknown.ProtoReflect().SetUnknown([]byte{0x50, 1})
	g.Expect([]*apipb.Api{{Name: "b", Methods: []*apipb.Method{}}}).To(EmitInOrder(&apipb.Api{}).With(noName))
	g.Expect(Diff([]*apipb.Api{{}}, []*apipb.Api{unknown}, noName)).To(ContainSubstring(`Api{name: "b"}+"P\x01"`))
	nan := func(name string) *descriptorpb.UninterpretedOption {
		return &descriptorpb.UninterpretedOption{DoubleValue: proto.Float64(math.NaN()), IdentifierValue: &name}
	}
	g.Expect([]any{nan("a")}).To(EmitInOrder(nan("b")).With(cmpopts.IgnoreFields(descriptorpb.UninterpretedOption{}, "IdentifierValue")))
	for _, malformed := range [][]byte{{0x80}, {0x5a, 9, 1}} {
		other := &apipb.Api{Name: "b"}
		other.ProtoReflect().SetUnknown(append([]byte{0x50, 1}, malformed...))
		g.Expect([]*apipb.Api{unknown, other}).To(EmitNoDuplicates())
	}
}

func TestDistinctValuesHaveNoDuplicates(t *testing.T) {
	var decimals []decimal.Decimal
	var messages []*structpb.Value
	for i := range 12_000 { // pair by pair, that would pass the limit
		decimals, messages = append(decimals, decimal.New(int64(i), -2)), append(messages, structpb.NewStringValue(strconv.Itoa(i)))
	}
	g := NewWithT(t)
	for _, m := range []*OutputMatcher{EmitNoDuplicates(), EmitNoDuplicates().With(cmpopts.EquateEmpty())} {
		g.Expect(decimals).To(m)
		g.Expect(append(decimals, decimal.New(7, 0))).NotTo(m)
		g.Expect(messages).To(m)
	}
}

func BenchmarkAnyOrder(b *testing.B) {
	type price struct {
		Currency string
		Amount   decimal.Decimal
	}
	anyOrder(b, "decimals", func(i int) price { return price{"EUR", decimal.New(int64(i), -2)} },
		cmpopts.SortSlices(func(a, b price) bool { return a.Amount.LessThan(b.Amount) }))
	anyOrder(b, "messages", func(i int) *apipb.Method {
		return &apipb.Method{Name: strconv.Itoa(i), RequestTypeUrl: "shop.Order", RequestStreaming: true}
	}, cmpopts.SortSlices(func(a, b *apipb.Method) bool { return a.Name < b.Name }), protocmp.Transform())
}

func anyOrder[T any](b *testing.B, name string, record func(int) T, peer ...cmp.Option) {
	for _, n := range []int{10, 100_000, 1_000_000} {
		b.Run(name+"/"+strconv.Itoa(n), func(b *testing.B) {
			var want, got []T
			for i, j := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
				want, got = append(want, record(i)), append(got, record(j))
			}
			run := func(name string, diff func() string) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if d := diff(); d != "" {
							b.Fatal(d)
						}
					}
				})
			}
			if run("streamtest", func() string { return Diff(want, got) }); n <= 100_000 {
				run("cmp", func() string { return cmp.Diff(want, got, peer...) })
			}
		})
	}
}
