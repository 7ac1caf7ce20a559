package keyed

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/streamtest/streamtest/harness/internal/timers"
)

// Image is a keyed operator's state in a savepoint.
type Image struct {
	// Holds says that there is any state or timer.
	Holds bool
	// Extra is what the operator keeps outside its store.
	Extra any

	of      *Operator
	at      int64
	columns int // how many it had at the time
	saved   *snapshot
}

// Adopter takes over the state of another operator of its type, from a savepoint.
type Adopter interface {
	// Adopt moves the columns that hold the user's values, or that may be in another place.
	// The others keep their places.
	Adopt(u *Upgrade)
}

// Migrations is how the user wants one operator's state changed.
type Migrations interface {
	// Convert returns the function that turns a saved value into one of the type to, or nil if
	// it needs no change. If that is impossible, it fails the step and calls the value what.
	Convert(what string, from, to reflect.Type) func(reflect.Value) reflect.Value
	// Named returns the function for the values of a named state and its result type, or nil.
	Named(state string, from reflect.Type) (func(reflect.Value) reflect.Value, reflect.Type)
	// Discards reports whether a named state is to be left out.
	Discards(state string) bool
}

// Upgrade is the move of an Image into an operator of another job.
type Upgrade struct {
	Migrations
	// Old is the operator that was saved. Its state has moved on, so only its set-up may be read.
	Old   Logic
	Extra any
	// IDs has the ID of each saved slot, and each saved column an element for each.
	IDs []int64

	image   *Image
	into    *Operator
	columns []reflect.Value // each is the zero Value once it is moved
	moved   map[any]reflect.Value
}

// Image copies the operator's state for a savepoint.
func (o *Operator) Image() *Image {
	saved := o.snapshot()
	return &Image{Holds: len(saved.ids) > 0, of: o, at: o.Node.Runtime.Now(), columns: len(o.columns), saved: saved}
}

// Restore fills an operator that has just been opened from an image, or fails the step.
func (o *Operator) Restore(image *Image, migrations Migrations) {
	u := &Upgrade{Migrations: migrations, Old: image.of.logic, Extra: image.Extra, IDs: image.saved.ids, image: image, into: o, moved: map[any]reflect.Value{}}
	switch old := image.of; {
	case reflect.TypeOf(old.logic) != reflect.TypeOf(o.logic):
		u.Refuse(fmt.Sprintf("the savepoint has the state of another kind of operator, %s", old.Node.Label()))
	case old.KeyType() != o.KeyType():
		u.Refuse(fmt.Sprintf("its keys are of type %v, but those in the savepoint are of type %v, and as in Flink keys cannot be migrated", o.KeyType(), old.KeyType()))
	case len(o.slots) > 1:
		o.Node.Runtime.Mistake("its state was preset before Restore; preset it afterwards")
	}
	for _, column := range image.saved.columns {
		u.columns = append(u.columns, column())
	}
	o.logic.Adopt(u)
	for i, column := range u.columns {
		if !column.IsValid() {
			continue
		}
		if i >= len(o.columns) || column.Type() != reflect.TypeOf(o.columns[i]).Elem() {
			u.Refuse("it keeps its state in another form than the savepoint has")
		}
		u.moved[o.columns[i]] = column
	}
	columns := make([]reflect.Value, len(o.columns))
	for i, column := range o.columns {
		columns[i] = u.moved[column]
	}
	o.fill(image.saved, columns, o.renumber(image.saved.timers))
}

// renumber gives timers tickets of this runtime, in the same order.
func (o *Operator) renumber(saved []timers.Timer) []timers.Timer {
	all, rt := slices.Clone(saved), o.Node.Runtime
	slices.SortFunc(all, func(a, b timers.Timer) int { return cmp.Compare(a.Ticket, b.Ticket) })
	for i := range all {
		if timers.Domain(all[i].Kind) == timers.Event {
			all[i].Ticket = rt.Ticket()
		} else {
			all[i].Ticket = rt.Clock.Ticket()
		}
	}
	slices.SortFunc(all, func(a, b timers.Timer) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Ticket, b.Ticket))
	})
	return all
}

// At is the clock's time in the savepoint.
func (u *Upgrade) At() int64 { return u.image.at }

// Refuse fails the step, since no migration could make the state fit.
func (u *Upgrade) Refuse(reason string) {
	n := u.into.Node
	n.Runtime.Mistake("%s; to start it without state, pass harness.Discard(%q)", reason, n.Name)
}

// Saved returns the copy of one of the old operator's columns, which the caller may change.
// It is the zero Value if the column is newer than the savepoint.
func (u *Upgrade) Saved(column any) reflect.Value {
	if i := slices.Index(u.image.of.columns[:u.image.columns], column); i >= 0 {
		return u.columns[i]
	}
	return reflect.Value{}
}

// Move fills a column from one of the old operator's. Unless convert is nil, it makes each
// element from the old one at that index, or returns the zero Value to leave it zero.
func (u *Upgrade) Move(from, to any, convert func(i int, old reflect.Value) reflect.Value) {
	saved := u.Saved(from)
	u.Drop(from)
	if u.moved[to] = saved; convert == nil {
		return
	}
	column := reflect.MakeSlice(reflect.TypeOf(to).Elem(), saved.Len(), saved.Len())
	for i := range saved.Len() {
		if v := convert(i, saved.Index(i)); v.IsValid() {
			column.Index(i).Set(v)
		}
	}
	u.moved[to] = column
}

// Drop leaves out some of the old operator's columns.
func (u *Upgrade) Drop(columns ...any) {
	for _, column := range columns {
		u.columns[slices.Index(u.image.of.columns, column)] = reflect.Value{}
	}
}

// Migrate is Move for a column of the user's values. used says which elements hold one.
func (u *Upgrade) Migrate(what string, from, to any, used func(i int) bool) {
	convert := u.Convert(what, reflect.TypeOf(from).Elem().Elem(), reflect.TypeOf(to).Elem().Elem())
	if convert == nil {
		u.Move(from, to, nil)
		return
	}
	u.Move(from, to, func(i int, old reflect.Value) reflect.Value {
		if !used(i) {
			return reflect.Value{}
		}
		return convert(old)
	})
}

// Boxed returns the function that migrates a value that an interface holds a pointer to.
func (u *Upgrade) Boxed(what string, from, to reflect.Type) func(any) any {
	convert := u.Convert(what, from, to)
	return func(box any) any {
		if convert == nil || box == nil {
			return box
		}
		v := reflect.New(to)
		v.Elem().Set(convert(reflect.ValueOf(box).Elem()))
		return v.Interface()
	}
}

// Records is Boxed for the records of an input.
func (u *Upgrade) Records(input int) func(record any) any {
	return u.Boxed("its records", u.image.of.inputs[input].From.Type(), u.into.inputs[input].From.Type())
}
