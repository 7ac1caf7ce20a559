package process

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Kind is a kind of named state.
type Kind uint8

// The kinds of named state.
const (
	Value Kind = iota
	List
	Map
)

// A named state is declared by a string, so that it can be a constant. That is its name,
// followed by any settings, each after this separator.
const (
	separator     = "\x00"
	refreshOnRead = "refresh on read"
)

// WithTimeToLive adds a time to live to the string that declares a state.
func WithTimeToLive(text string, ttl time.Duration) string { return text + separator + ttl.String() }

// WithRefreshOnRead adds to the string that declares a state that reads renew its entries.
func WithRefreshOnRead(text string) string { return text + separator + refreshOnRead }

// declaration is what the user says of a named state at each use.
type declaration struct {
	shape
	text string
	// These are read from the text.
	name string
	lifetime
	// inherited is set from an upgrade until the new job first uses the state.
	inherited bool
	// passedOver says that, in that time, a function has run for a key that has entries.
	passedOver bool
}

// shape is the type of a named state. keyType is nil unless it is a map.
type shape struct {
	kind               Kind
	keyType, valueType reflect.Type
}

func shapeOf(kind Kind, key, value any) shape {
	s := shape{kind: kind, valueType: reflect.TypeOf(value).Elem()}
	if kind == Map {
		s.keyType = reflect.TypeOf(key).Elem()
	}
	return s
}

func (s shape) String() string {
	if s.kind == Map {
		return fmt.Sprintf("MapState[%v, %v]", s.keyType, s.valueType)
	}
	return fmt.Sprintf("%s[%v]", [...]string{"ValueState", "ListState"}[s.kind], s.valueType)
}

func (d *declaration) parse() (err error) {
	parts := strings.Split(d.text, separator)
	if d.name = parts[0]; d.name == "" {
		return errors.New("it has no name; give it one")
	}
	for _, setting := range parts[1:] {
		if setting == refreshOnRead {
			err = d.setRefreshOnRead()
		} else {
			ttl, _ := time.ParseDuration(setting) // setTimeToLive refuses the zero of a failure
			err = d.setTimeToLive(ttl)
		}
		if err != nil {
			break
		}
	}
	return err
}

// declare returns the state that text names, which it adds if it is new.
func (o *Operator) declare(text string, as shape) (*named, error) {
	for _, s := range o.named {
		if s.text == text && s.shape == as && !s.inherited {
			return s, nil
		}
	}
	d := declaration{shape: as, text: text}
	if err := d.parse(); err != nil {
		return nil, fmt.Errorf("the state %q: %w", d.name, err)
	}
	s := o.stateNamed(d.name)
	switch {
	case s == nil:
		s = o.addState(d)
	case s.shape != as && s.inherited:
		return nil, fmt.Errorf("the state %q is a %v, but the savepoint has a %v; convert its values with harness.MigrateNamed, or use another name", d.name, as, s.shape)
	case s.shape != as:
		return nil, fmt.Errorf("the state %q is used as a %v and as a %v; give each its own name", d.name, s.shape, as)
	case s.inherited:
		s.declaration = d
	case s.lifetime != d.lifetime:
		return nil, fmt.Errorf("the state %q is used with two settings for its time to live; declare it once, with TimeToLive, and use that everywhere", d.name)
	}
	o.expires = o.expires || d.timeToLive > 0
	return s, nil
}

func (o *Operator) stateNamed(name string) *named {
	for _, s := range o.named {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (o *Operator) addState(d declaration) *named {
	s := &named{declaration: d, op: o}
	s.access = newAccess(d.shape)
	s.access.state = s
	s.values = o.addColumn(reflect.SliceOf(d.valueType))
	if d.kind == Map {
		s.indexes = o.addColumn(reflect.MapOf(d.keyType, reflect.TypeFor[int]()))
	}
	o.Keep(&s.ledgers)
	o.named = append(o.named, s)
	return s
}

func (o *Operator) addColumn(element reflect.Type) reflect.Value {
	column := reflect.New(reflect.SliceOf(element))
	o.Keep(column.Interface())
	return column.Elem()
}
