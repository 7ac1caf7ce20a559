package process

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/streamtest/streamtest/harness/internal/keyed"
)

// Image is keyed.Operator's, with the broadcast state.
func (o *Operator) Image() *keyed.Image {
	if o.expires {
		o.sweep()
	}
	image := o.Operator.Image()
	if b := o.broadcast; b != nil {
		image.Extra, image.Holds = b.save(), image.Holds || b.holds()
	}
	return image
}

// Adopt implements keyed.Adopter.
func (o *Operator) Adopt(u *keyed.Upgrade) {
	old := u.Old.(*Operator)
	o.Outputs.renaming = true
	states := u.Saved(&old.states).Interface().([]state)
	if old.timeToLive == 0 { // as in Flink, a time to live that the new job adds starts now
		for i := range states {
			states[i].touched = u.At()
		}
	}
	u.Migrate("its state", old.values, o.values, func(i int) bool { return states[i].has })
	if u.Saved(&old.timerNames).IsValid() {
		o.keepTimerNames()
		u.Move(&old.timerNames, &o.timerNames, nil)
	}
	for _, s := range old.named {
		switch {
		case !u.Saved(&s.ledgers).IsValid():
		case u.Discards(s.name):
			u.Drop(&s.ledgers, s.values.Addr().Interface())
			if s.kind == Map {
				u.Drop(s.indexes.Addr().Interface())
			}
		default:
			o.adoptNamed(u, s)
		}
	}
	o.Node.Runtime.CheckAtEnd(o.checkClaimed)
	if u.Extra != nil {
		o.adoptBroadcast(u, u.Extra.(func() reflect.Value))
	}
}

// adoptNamed takes over a named state. Which of them the new functions use, and as what type,
// shows only when they run, unless the operator has declared it.
func (o *Operator) adoptNamed(u *keyed.Upgrade, old *named) {
	s := o.stateNamed(old.name)
	var convert func(reflect.Value) reflect.Value
	if s != nil {
		convert = u.Convert("its state "+strconv.Quote(s.name), old.valueType, s.valueType)
		if s.kind != old.kind || s.keyType != old.keyType {
			u.Refuse("its state " + strconv.Quote(s.name) + " is a " + s.String() + ", but the savepoint has a " + old.String())
		}
	} else {
		d := old.declaration
		var to reflect.Type
		if convert, to = u.Named(d.name, d.valueType); convert != nil {
			d.valueType = to
		}
		d.inherited, d.passedOver, o.expires = true, false, o.expires || d.timeToLive > 0
		if s = o.addState(d); convert == nil {
			o.unclaimed = append(o.unclaimed, s)
		}
	}
	ledgers := u.Saved(&old.ledgers).Interface().([]ledger)
	if old.timeToLive == 0 {
		for i := range ledgers {
			ledgers[i].restart(u.At())
		}
	}
	u.Move(&old.ledgers, &s.ledgers, nil)
	if s.kind == Map {
		u.Move(old.indexes.Addr().Interface(), s.indexes.Addr().Interface(), nil)
	}
	u.Move(old.values.Addr().Interface(), s.values.Addr().Interface(), func(i int, saved reflect.Value) reflect.Value {
		if convert == nil {
			return saved
		}
		list := reflect.MakeSlice(s.values.Type().Elem(), saved.Len(), saved.Len())
		for position, touched := range ledgers[i].touched {
			if touched != deleted {
				list.Index(position).Set(convert(saved.Index(position)))
			}
		}
		return list
	})
}

// restart has every entry's time to live count from now.
func (l *ledger) restart(now int64) {
	l.touches = nil
	for position, touched := range l.touched {
		if touched != deleted {
			l.touched[position] = now
		}
	}
}

// checkClaimed reports a restored state that the new functions could have used and never did,
// which is how a renamed one shows.
func (o *Operator) checkClaimed() error {
	for _, s := range o.unclaimed {
		if s.inherited && s.passedOver {
			return fmt.Errorf("harness: Restore: %s ran for a key that has the state %q from the savepoint, but nothing claimed that state; "+
				"use that name in the new job, read it with harness.ForKey if this test does not reach its use, or pass harness.DiscardNamed(%q, %[2]q)",
				o.Node.Label(), s.name, o.Node.Name)
		}
	}
	return nil
}

func (o *Operator) adoptBroadcast(u *keyed.Upgrade, saved func() reflect.Value) {
	b, old := o.broadcast, &broadcast{maps: saved()}
	if b == nil {
		if old.holds() {
			u.Refuse("it has no broadcast input to claim the broadcast state in the savepoint")
		}
		return
	}
	convert := u.Convert("its broadcast state", old.maps.Type().Elem(), b.maps.Type().Elem())
	b.load(func() reflect.Value {
		maps := saved()
		if convert == nil {
			return maps
		}
		converted := reflect.MakeSlice(b.maps.Type(), maps.Len(), maps.Len())
		for i := range maps.Len() {
			converted.Index(i).Set(convert(maps.Index(i)))
		}
		return converted
	})
}

// holds reports whether any subtask's map has an entry.
func (b *broadcast) holds() bool {
	for i := range b.maps.Len() {
		if b.maps.Index(i).Len() > 0 {
			return true
		}
	}
	return false
}
