package process

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/keyed"
	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/link"
	"github.com/streamtest/streamtest/internal/show"
)

// Scope is whom a named state, timer or side output is used for: the call of an operator's
// function that is under way, or one key that the test has picked.
type Scope struct {
	*Outputs
	// Op is nil in an operator without keys.
	Op *Operator
	// Key points to the key that the test has picked. It is nil in a function.
	Key any
}

// Test returns what the functions between the user's line and the scope must call Helper on.
func (s *Scope) Test() link.Test {
	if s.Key != nil {
		return s.Node.Runtime.T
	}
	return link.NoTest{}
}

// Access is one use of a named state. The typed shell passes arguments and takes results
// through Key and Value, so that nothing is allocated.
type Access struct {
	// Key points to a map's key, and Value to a value or an element.
	Key, Value any
	// Test is that of the Scope.
	Test link.Test

	key, value reflect.Value // what those point to
	many       any           // points to a slice of keys or values
	renew      bool
	state      *named
	scope      *Scope // nil in a function
	declared   declaration
}

func newAccess(as shape) Access {
	a := Access{Test: link.NoTest{}, value: reflect.New(as.valueType).Elem()}
	if a.Value = a.value.Addr().Interface(); as.kind == Map {
		a.key = reflect.New(as.keyType).Elem()
		a.Key = a.key.Addr().Interface()
	}
	return a
}

// State begins a use of the state that text declares. key and value are nil pointers to its
// types, or key is nil.
func (s *Scope) State(kind Kind, text string, key, value any) *Access {
	as := shapeOf(kind, key, value)
	if s.Key != nil {
		a := newAccess(as)
		a.Test, a.scope, a.declared = s.Test(), s, declaration{shape: as, text: text}
		return &a
	}
	s.Op.Current()
	state, err := s.Op.declare(text, as)
	if err != nil {
		s.Node.Runtime.Mistake("%w", err)
	}
	if !state.used {
		state.used = true
		s.use(as.String(), state.name)
	}
	return &state.access
}

// Get sets *Value to the value, or the map's entry for *Key, and reports whether there is one.
func (a *Access) Get() bool { a.Test.Helper(); return a.read((*Access).get) > 0 }

// Len counts the entries.
func (a *Access) Len() int { a.Test.Helper(); return a.read((*Access).count) }

// Values sets the slice that list points to to a list's elements.
func (a *Access) Values(list any) { a.Test.Helper(); a.many = list; a.read((*Access).values) }

// Keys sets the slice that list points to to a map's keys, in the order added. renew says
// that this counts as a read of their entries.
func (a *Access) Keys(list any, renew bool) {
	a.Test.Helper()
	a.many, a.renew = list, renew
	a.read((*Access).keys)
}

// Put makes *Value the value, the map's entry for *Key, or the list's last element.
func (a *Access) Put() { a.Test.Helper(); a.change("put an entry in", (*Access).put) }

// Replace makes the elements of the slice that list points to those of a list.
func (a *Access) Replace(list any) {
	a.Test.Helper()
	a.many = list
	a.change("replace", (*Access).replace)
}

// Delete removes the map's entry for *Key.
func (a *Access) Delete() { a.Test.Helper(); a.change("delete an entry of", (*Access).delete) }

// Clear removes all entries.
func (a *Access) Clear() { a.Test.Helper(); a.change("clear", (*Access).clear) }

func (a *Access) get(slot keyed.Slot) int {
	position := a.state.find(slot, a.key)
	if position < 0 {
		a.value.SetZero()
		return 0
	}
	if a.value.Set(a.state.list(slot).Index(position)); a.scope == nil {
		a.state.read(slot, position)
	}
	return 1
}

func (a *Access) count(slot keyed.Slot) int { return a.state.count(slot) }

// results closes the key's gaps, and sizes the slice for the caller, which stays nil if there
// are no entries.
func (a *Access) results(slot keyed.Slot) reflect.Value {
	list, n := reflect.ValueOf(a.many).Elem(), a.state.count(slot)
	a.state.compact(slot)
	list.Grow(n)
	list.SetLen(n)
	return list
}

func (a *Access) values(slot keyed.Slot) int {
	list := a.results(slot)
	n := reflect.Copy(list, a.state.list(slot))
	if a.scope == nil {
		for position := range n {
			a.state.read(slot, position)
		}
	}
	return n
}

func (a *Access) keys(slot keyed.Slot) int {
	s := a.state
	list := a.results(slot)
	s.eachKey(slot, func(key, position reflect.Value) {
		if list.Index(int(position.Int())).Set(key); a.scope == nil && a.renew {
			s.read(slot, int(position.Int()))
		}
	})
	return list.Len()
}

func (a *Access) put(slot keyed.Slot) {
	s, position := a.state, -1
	if s.kind == List {
		s.count(slot)
	} else {
		position = s.find(slot, a.key)
	}
	if position < 0 {
		s.op.gain(slot)
		position = s.add(slot, a.key)
	}
	s.write(slot, position, a.value)
}

func (a *Access) replace(slot keyed.Slot) {
	s, list := a.state, reflect.ValueOf(a.many).Elem()
	s.op.gain(slot)
	s.clear(slot)
	for i := range list.Len() {
		s.write(slot, s.add(slot, a.key), list.Index(i))
	}
}

func (a *Access) delete(slot keyed.Slot) {
	if position := a.state.find(slot, a.key); position >= 0 {
		a.state.delete(slot, position)
	}
}

func (a *Access) clear(slot keyed.Slot) { a.state.clear(slot) }

func (a *Access) read(op func(*Access, keyed.Slot) int) int {
	if a.scope == nil {
		return op(a, a.state.op.slot)
	}
	a.Test.Helper()
	a.declare()
	n := 0
	a.scope.Op.Inspect(a.scope.Key, func(slot keyed.Slot) { n = op(a, slot) })
	return n
}

func (a *Access) change(verb string, op func(*Access, keyed.Slot)) {
	if a.scope == nil {
		op(a, a.state.op.slot)
		return
	}
	a.Test.Helper()
	a.declare()
	// Each replay gets its own copy of the arguments, as they are now.
	rt, preset := a.scope.Node.Runtime, *a
	value, many := rt.Clone(a.Value), a.many
	if many != nil {
		many = rt.Clone(many)
	}
	a.scope.Op.preset(a.scope.Key, func() string {
		return verb + " the state " + show.Value(preset.state.name) + " of " + why.Name(flow.Value(preset.scope.Key))
	}, func(slot keyed.Slot) {
		if preset.value = reflect.ValueOf(rt.Clone(value)).Elem(); many != nil {
			preset.many = rt.Clone(many)
		}
		op(&preset, slot)
	})
}

// declare finds the state for the test. It does not start the pipeline.
func (a *Access) declare() {
	a.Test.Helper()
	n := a.scope.Node
	var err error
	declare := func() {
		if a.state, err = a.scope.Op.declare(a.declared.text, a.declared.shape); err == nil {
			a.scope.ask(a.declared.String(), a.state.name)
		}
	}
	if !n.Runtime.Peek(declare) {
		n.Runtime.Inspect(declare)
	}
	if err != nil {
		n.Runtime.T.Fatalf("harness: %s: %v", n.Label(), err)
	}
}
