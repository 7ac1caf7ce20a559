// Package deepcopy copies users' state for checkpoints. go-clone does the
// copying; this package decides what keeps its identity and what is refused.
package deepcopy

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Slice returns a deep copy of values, unexported fields included. Errors,
// functions, time zones and pointers that serve as keys, in keys or in a map
// among the values, are shared with the original. A value that holds something
// live, such as a channel or an open file, is an Uncopyable error.
func Slice[V, K any](values []V, keys []K) ([]V, error) {
	if len(values) == 0 || Flat(reflect.TypeFor[V]()) {
		return append([]V(nil), values...), nil
	}
	s, err := inspect(values, keys)
	if err != nil {
		return nil, err
	}
	allocator, err := s.allocator()
	if err != nil {
		return nil, err
	}
	copies := allocator.CloneSlowly(reflect.ValueOf(values)).Interface().([]V)
	if inner := s.inner(); inner != nil {
		copied, err := inspect(copies, keys)
		if err == nil {
			err = detached(s, copied, inner)
		}
		if err != nil {
			return nil, err
		}
	}
	return copies, nil
}

func inspect[V, K any](values []V, keys []K) (*survey, error) {
	s := &survey{flat: map[reflect.Type]bool{}, seen: map[address]bool{}, pinned: map[address]bool{}, mapKeys: map[reflect.Type]int{}}
	if !Flat(reflect.TypeFor[K]()) {
		for i := range keys {
			s.pin(reflect.ValueOf(&keys[i]).Elem(), false)
		}
	}
	for s.index = range values {
		if err := s.walk(reflect.ValueOf(&values[s.index]).Elem()); err != nil {
			err.Index = s.index
			return nil, err
		}
	}
	return s, nil
}

// Uncopyable names a part of a value that a checkpoint cannot hold.
type Uncopyable struct {
	Index int      // of the value in the slice
	Path  []string // fields, outermost first
	What  string
}

func (e *Uncopyable) Error() string {
	if len(e.Path) == 0 {
		return "it holds " + e.What
	}
	return fmt.Sprintf("its field %s holds %s", strings.Join(e.Path, "."), e.What)
}

// Flat reports whether assignment makes an independent copy of a t.
func Flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Chan, reflect.Interface, reflect.Map, reflect.Slice:
		return false
	case reflect.Pointer:
		return shared(t)
	case reflect.Array:
		return Flat(t.Elem())
	case reflect.Struct:
		if shared(t) {
			return true
		}
		for i := range t.NumField() {
			if !Flat(t.Field(i).Type) {
				return false
			}
		}
		return live(t) == ""
	}
	return true
}

// shared reports whether values of a pointer or struct type are compared by
// identity or never change, so that a copy must refer to the same thing.
func shared(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		return t == reflect.TypeFor[*time.Location]() || isError(t) && !embedsError(t.Elem()) ||
			t.Implements(reflect.TypeFor[reflect.Type]())
	}
	switch t.PkgPath() {
	case "time":
		return t == reflect.TypeFor[time.Time]()
	case "unique":
		return true
	case "google.golang.org/protobuf/internal/impl":
		return t.Name() == "MessageState" // refers to the message's type
	}
	return false
}

func isError(t reflect.Type) bool { return t.Implements(reflect.TypeFor[error]()) }

// embedsError reports whether t may be an error only by the way. Pointers to it
// count as errors only where an interface holds them.
func embedsError(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	field, ok := t.FieldByName("error")
	return ok && field.Anonymous
}

// live describes a struct type that stands for something outside the process.
func live(t reflect.Type) string {
	switch t.PkgPath() + "." + t.Name() {
	case "os.File":
		return "an open file (*os.File)"
	case "internal/poll.FD":
		return "an open connection"
	case "time.Timer", "time.Ticker":
		return "a running *" + t.String()
	}
	if t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer[") {
		return "an atomic.Pointer"
	}
	return ""
}
