package upgrade

import (
	"reflect"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/driver"
)

// Change is one thing that the user wants done to an operator's state.
type Change struct {
	Operator string
	// Named says that the change is to the named state State.
	Named bool
	State string
	// Migrate is a func(A) B. If it is nil, the operator's state, or the named one, is discarded.
	Migrate any
}

// plan is all changes to one operator. It is a keyed.Migrations.
type plan struct {
	rt         *driver.Driver
	name       string
	discard    bool
	migrations []*migration
}

type migration struct {
	Change
	from, to reflect.Type
	used     bool
}

func (m *migration) apply(v reflect.Value) reflect.Value {
	return reflect.ValueOf(m.Migrate).Call([]reflect.Value{v})[0]
}

// plan sorts the changes by operator.
func (s *Savepoint) plan(rt *driver.Driver, changes []Change) map[string]*plan {
	var names []string
	for _, saved := range s.states {
		if saved.node.Name != "" {
			names = append(names, saved.node.Name)
		}
	}
	plans := map[string]*plan{}
	for _, c := range changes {
		if !slices.Contains(names, c.Operator) {
			rt.Mistake("the savepoint has no operator named %q to migrate or discard; those with state are named %s", c.Operator, list(names))
		}
		if plans[c.Operator] == nil {
			plans[c.Operator] = &plan{rt: rt, name: c.Operator}
		}
		switch p, f := plans[c.Operator], reflect.ValueOf(c.Migrate); {
		case c.Migrate == nil && c.Named:
			p.migrations = append(p.migrations, &migration{Change: c})
		case c.Migrate == nil:
			p.discard = true
		case f.IsNil():
			rt.Mistake("the migration for %q is nil; pass a function", c.Operator)
		default:
			p.migrations = append(p.migrations, &migration{Change: c, from: f.Type().In(0), to: f.Type().Out(0)})
		}
	}
	return plans
}

// Convert implements keyed.Migrations.
func (p *plan) Convert(what string, from, to reflect.Type) func(reflect.Value) reflect.Value {
	convert := p.converter(from, to, nil)
	if convert == nil && from != to {
		p.rt.Mistake("the type of %s has changed from %v to %v; pass harness.Migrate(%[4]q, f) with a function that converts it, or harness.Discard(%[4]q)", what, from, to, p.name)
	}
	return convert
}

// converter finds a migration for the types themselves, or for the elements of slices and
// maps. outer has the types that from is an element of, one of which may be itself.
func (p *plan) converter(from, to reflect.Type, outer []reflect.Type) func(reflect.Value) reflect.Value {
	for _, m := range p.migrations {
		if !m.Named && m.from == from && m.to == to {
			m.used = true
			return m.apply
		}
	}
	kind := from.Kind()
	if kind != to.Kind() || kind != reflect.Slice && (kind != reflect.Map || from.Key() != to.Key()) || slices.Contains(outer, from) {
		return nil
	}
	element := p.converter(from.Elem(), to.Elem(), append(outer, from))
	if element == nil {
		return nil
	}
	return func(old reflect.Value) (v reflect.Value) {
		switch {
		case old.IsNil():
			return reflect.Zero(to)
		case kind == reflect.Slice:
			v = reflect.MakeSlice(to, old.Len(), old.Len())
			for i := range old.Len() {
				v.Index(i).Set(element(old.Index(i)))
			}
		default:
			v = reflect.MakeMap(to)
			for key, value := range old.Seq2() {
				v.SetMapIndex(key, element(value))
			}
		}
		return v
	}
}

// Named implements keyed.Migrations.
func (p *plan) Named(state string, from reflect.Type) (func(reflect.Value) reflect.Value, reflect.Type) {
	for _, m := range p.migrations {
		if m.Named && m.State == state && m.Migrate != nil {
			if m.used = true; m.from != from {
				p.rt.Mistake("the migration of the state %q takes %v, but the savepoint has %v", state, m.from, from)
			}
			return m.apply, m.to
		}
	}
	return nil, nil
}

// Discards implements keyed.Migrations.
func (p *plan) Discards(state string) bool {
	for _, m := range p.migrations {
		if m.Migrate == nil && m.State == state {
			m.used = true
			return true
		}
	}
	return false
}

// checkUsed refuses a migration that had nothing to do, as when it is for the wrong operator.
func (p *plan) checkUsed() {
	for _, m := range p.migrations {
		switch {
		case m.used:
		case m.Migrate == nil:
			p.rt.Mistake("there was no state %q of %q left to discard; check the names", m.State, p.name)
		case m.Named:
			p.rt.Mistake("the migration of the state %q of %q was not used, as no such state was restored or an earlier migration is for it; check the names", m.State, p.name)
		default:
			p.rt.Mistake("the migration of %q from %v to %v was not used, as none of its state has those types or an earlier migration does; for named state use harness.MigrateNamed", p.name, m.from, m.to)
		}
	}
}
