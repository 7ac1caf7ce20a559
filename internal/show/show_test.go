package show_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

var origin = millis.Time(millis.Origin)

type (
	Verdict struct {
		User  string
		Match bool
	}
	box[T any] struct{ v T }
	status     int
	secret     struct{ shown, hidden int }
	node       struct{ next *node }
	stamped    struct {
		time.Time
		n int
	}
	moment time.Time
	traced struct {
		code  int
		stack []uintptr
	}
	// rounded has a text form that loses its cents.
	rounded struct{ cents int }
	// scaled is a decimal that keeps its trailing zeros in its text.
	scaled struct{ text string }
)

func (s status) String() string { return []string{"Open", "not a\nname"}[s] }
func (s secret) String() string { return strconv.Itoa(s.shown) }
func (*traced) Error() string   { return "traced" }

func (r rounded) Cmp(o rounded) int            { return r.cents - o.cents }
func (r rounded) MarshalText() ([]byte, error) { return []byte(strconv.Itoa(r.cents / 100)), nil }
func (r *rounded) UnmarshalText(b []byte) error {
	n, err := strconv.Atoi(string(b))
	r.cents = n * 100
	return err
}

func (s scaled) Equal(o scaled) bool {
	a, _ := strconv.ParseFloat(s.text, 64)
	b, _ := strconv.ParseFloat(o.text, 64)
	return a == b
}
func (s scaled) MarshalText() ([]byte, error)  { return []byte(s.text), nil }
func (s *scaled) UnmarshalText(b []byte) error { s.text = string(b); return nil }

func ptr[T any](v T) *T { return &v }

func ring(n int) *node {
	first := &node{}
	first.next = first
	for range n - 1 {
		first.next = &node{first.next}
	}
	return first
}

// Every row differs from every other, so the table also shows that they print differently.
func TestSpelling(t *testing.T) {
	loopMap, loopSlice := map[string]any{}, []any{nil}
	loopMap["self"], loopSlice[0] = loopMap, loopSlice
	shared := ptr(1)
	var syncMap sync.Map
	syncMap.Store("b", 2)
	syncMap.Store("a", 1)
	var atomicPointer atomic.Pointer[int]
	atomicPointer.Store(shared)

	seen := map[string]bool{}
	for _, c := range []struct {
		v    any
		want string
	}{
		{nil, `nil`},
		{Verdict{"user1", true}, `Verdict{User: "user1", Match: true}`},
		{&Verdict{}, `&Verdict{User: "", Match: false}`},
		{(*Verdict)(nil), `(*Verdict)(nil)`},
		{struct{ A, _ int }{A: 1}, `{A: 1}`},
		{box[[]Verdict]{}, `box[[]Verdict]{v: nil}`},
		{box[[]Verdict]{[]Verdict{}}, `box[[]Verdict]{v: []}`},
		{box[any]{Verdict{}}, `box[any]{v: show_test.Verdict{User: "", Match: false}}`},
		{[]any{1, int64(1), 1.0, float32(1), "1", uint8(1), nil, ptr(1), ptr[any](1), 1i},
			`[]any{1, int64(1), 1.0, float32(1.0), "1", uint8(1), nil, &1, *any(&1), complex128((0+1i))}`},
		{[]any{[]int(nil), []int{}, [0]int{}, map[int]int(nil), map[int]int{}},
			`[]any{[]int(nil), []int{}, [0]int{}, map[int]int(nil), map[int]int{}}`},
		{[]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 0.30000000000000004, 1e21, 1e-7, 1e6},
			`[]float64{0.0, -0.0, NaN, +Inf, -Inf, 0.30000000000000004, 1e+21, 1e-07, 1000000.0}`},
		{"a\r\n\t\"\\\x00\x7f\xff é世🙂\u00a0\u202e\ufeff", `"a\r\n\t\"\\\x00\x7f\xff é世🙂\u00a0\u202e\ufeff"`},
		{[][]byte{nil, {}, []byte("a\x80")}, `[][]byte{nil, "", "a\x80"}`},
		{box[[2]byte]{[2]byte{1, 255}}, `box[[2]uint8]{v: 0x01ff}`},
		{map[int]string{10: "", 9: "", -1: ""}, `map[int]string{-1: "", 9: "", 10: ""}`},
		{map[float64]int{math.NaN(): 2, -math.NaN(): 1}, `map[float64]int{NaN: 1, NaN: 2}`},
		{map[*int]int{ptr(2): 0, ptr(1): 0}, `map[*int]int{&1: 0, &2: 0}`},
		{[]status{0, 1, 2}, `[]status{Open(0), 1, 2}`},
		{secret{1, 2}, `secret{shown: 1, hidden: 2}`},
		{[]rounded{{100}, {150}}, `[]rounded{"1", rounded{cents: 150}}`},
		{stamped{origin, 1}, `stamped{Time: 0s, n: 1}`},
		{[]any{origin.Add(time.Second), time.Second, moment(origin), time.UTC},
			`[]any{time.Time(1s), time.Duration(1s), show_test.moment(0s), &time.Location("UTC")}`},
		{box[*big.Int]{big.NewInt(5)}, `box[*Int]{v: &"5"}`},
		{[]any{big.NewRat(2, 6), big.NewFloat(1.5), net.IPv4(1, 2, 3, 4), netip.MustParseAddr("fe80::1%eth0")},
			`[]any{&big.Rat("1/3"), &big.Float(1.5), net.IP("1.2.3.4"), netip.Addr("fe80::1%eth0")}`},
		{fmt.Errorf("a: %w", errors.New("b")), `error("a: b", error("b"))`},
		{errors.New("a: b"), `error("a: b")`},
		{errors.Join(fs.ErrClosed, &traced{code: 1}), `error("file already closed\ntraced", error("file already closed"), &show_test.traced{code: 1, stack: <stack>})`},
		{ring(1), `&node{next: <cycle 1>}`},
		{ring(2), `&node{next: &node{next: <cycle 2>}}`},
		{ring(40), strings.Repeat("&node{next: ", 40) + "<cycle 40>" + strings.Repeat("}", 40)},
		{loopMap, `map[string]any{"self": <cycle 1>}`},
		{loopSlice, `[]any{<cycle 1>}`},
		{[]*int{shared, shared}, `[]*int{&1, &1}`},
		{[]any{func() {}, make(chan int), (func())(nil), &sync.Mutex{}}, `[]any{func()(<func>), chan int(<chan>), func()(nil), &sync.Mutex(<sync>)}`},
		{&syncMap, `&Map({"a": 1, "b": 2})`},
		{&atomicPointer, `&Pointer[int](&1)`},
		{slog.String("k", "text"), `Attr{Key: "k", Value: "text"}`},
		{[]any{reflect.ValueOf(3), reflect.TypeFor[int]()}, `[]any{reflect.Value(3), &reflect.rtype("int")}`},
	} {
		got := show.Value(c.v)
		if got != c.want {
			t.Errorf("\n got %s\nwant %s", got, c.want)
		}
		if seen[got] {
			t.Errorf("two values print as %s", got)
		}
		seen[got] = true
	}
}

func TestEqualValuesPrintAlike(t *testing.T) {
	now, five := time.Now(), big.NewInt(5)
	trace := func() error {
		stack := make([]uintptr, 8)
		runtime.Callers(1, stack)
		return &traced{1, stack}
	}
	for _, pair := range [][2]any{
		{now, now.Round(0).In(time.FixedZone("east", 3600))},
		{big.NewInt(0), new(big.Int).Sub(five, five)},
		{*big.NewInt(0), *new(big.Int).Sub(five, five)},
		{big.NewFloat(0.1), big.NewFloat(0.1).SetPrec(200)},
		{net.IPv4(1, 2, 3, 4), net.IP{1, 2, 3, 4}},
		{scaled{"1.50"}, scaled{"1.5"}},
		{scaled{"10.0"}, scaled{"10"}},
		{errors.New("x"), errors.New("x")},
		{trace(), trace()},
	} {
		// In an unexported field, where methods are hardest to reach.
		if a, b := show.Value(box[any]{pair[0]}), show.Value(box[any]{pair[1]}); a != b {
			t.Errorf("%s and %s", a, b)
		}
	}
}

func TestTime(t *testing.T) {
	const days3 = 72 * time.Hour
	for want, at := range map[string]time.Time{
		"0s":                   origin,
		"4.999s":               origin.Add(4999 * time.Millisecond),
		"-1ns":                 origin.Add(-1),
		"71h59m59.999999999s":  origin.Add(days3 - 1),
		"2000-01-04T00:00:00Z": origin.Add(days3).In(time.FixedZone("east", 3600)),
		"-72h0m0s":             origin.Add(-days3),
		"1970-01-01T00:00:00Z": time.Unix(0, 0),
		"no time":              {},
		"end of time":          millis.Time(millis.End),
	} {
		if got := show.Time(at); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCount(t *testing.T) {
	got := []string{show.Count(0, "window"), show.Count(1, "window"), show.Count(2, "window")}
	if fmt.Sprint(got) != "[0 windows 1 window 2 windows]" {
		t.Error(got)
	}
}

// doubling has 2^60 leaves, so whatever walks all of it never returns.
func doubling() any {
	var v any
	for range 60 {
		v = []any{v, v}
	}
	return v
}

func TestBriefCutsHugeValuesWithoutWalkingThem(t *testing.T) {
	large := map[int]int{}
	for i := range 10_000 {
		large[i] = i
	}
	for _, v := range []any{doubling(), strings.Repeat("世", 1<<20), make([]struct{}, math.MaxInt32), make([]byte, 1<<20), large} {
		got := show.Brief(v)
		if utf8.RuneCountInString(got) > 121 || !strings.HasSuffix(got, "…") || !utf8.ValidString(got) || got != show.Brief(v) {
			t.Errorf("%T: %s", v, got)
		}
	}
	if got, want := show.Brief(large), "map[int]int{10000 in all: …"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if v := (Verdict{"u", true}); show.Brief(v) != show.Value(v) {
		t.Errorf("a short value was cut: %s", show.Brief(v))
	}
}

func TestAppendSaysWhenItCuts(t *testing.T) {
	var p show.Printer
	for _, c := range []struct {
		v     any
		whole bool
	}{
		{ring(show.MaxDepth + 1), false},
		{ring(show.MaxDepth), true},
		{strings.Repeat("x", show.MaxBytes+1), false},
		{int64(1), true},
	} {
		if _, whole := p.Append(nil, reflect.ValueOf(c.v), nil); whole != c.whole {
			t.Errorf("%T: whole is %v", c.v, whole)
		}
	}
}

func FuzzStringsReadBack(f *testing.F) {
	f.Add("a\r\n\"\\\xff\u2028é\ufffd")
	f.Fuzz(func(t *testing.T, s string) {
		line := show.Value(s)
		if back, err := strconv.Unquote(line); err != nil || back != s || strings.ContainsAny(line, "\r\n") || !utf8.ValidString(line) {
			t.Errorf("%q prints as %s", s, line)
		}
	})
}

func BenchmarkValue(b *testing.B) {
	for b.Loop() {
		show.Value(Verdict{"user1", true})
	}
}
