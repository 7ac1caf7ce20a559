package equal

import (
	"errors"
	"hash/maphash"
	"reflect"
)

// Comparer compares values of one type, which must not change while it is in use.
// It is for one goroutine, and of no use after it has panicked.
type Comparer struct {
	// SameNaN makes NaN equal to NaN. It must be set before the first comparison.
	SameNaN bool
	// Hasty makes a likely hash go by a number's structure, and not by its printed form.
	// That is quicker, but tells 1.5 from 1.50.
	Hasty bool

	root     *plan
	options  underOptions // nil without any
	metFuncs bool         // the present comparison has come to two functions
	graph    graph
	hasher
	contents map[pointer][]byte // of the messages that were slow to read
	scratch  []byte
}

var errFuncs = errors.New("functions cannot be compared; leave them out with cmpopts.IgnoreFields or cmpopts.IgnoreTypes")

// New returns a comparer for values of type t. The options may be nil; it panics on an invalid one.
func New(t reflect.Type, options *Options) *Comparer {
	c := &Comparer{root: planFor(t), hasher: hasher{seed: maphash.MakeSeed()}}
	if options != nil {
		c.options = options.bind(c)
	}
	return c
}

// Equal compares x and y. It panics if the answer would depend on whether two
// functions are the same.
func (c *Comparer) Equal(x, y Ref) bool {
	same := c.equalButForFuncs(x, y)
	if same && c.metFuncs {
		panic(errFuncs)
	}
	return same
}

// EqualsItself reports whether r does, leaving its functions aside.
func (c *Comparer) EqualsItself(r Ref) bool { return c.equalButForFuncs(r, r) }

func (c *Comparer) equalButForFuncs(x, y Ref) bool {
	if c.options != nil {
		return c.options.equal(x, y)
	}
	return c.same(c.root.steps, x.at, y.at)
}

// Identical reports that x and y are equal without options, and that the parts
// which a method compares look alike too. It may miss that.
func (c *Comparer) Identical(x, y Ref) bool {
	_, hx := c.Hash(x)
	_, hy := c.Hash(y)
	return hx == hy && c.same(c.root.steps, x.at, y.at) && !c.metFuncs
}

// Closeness counts the fields in which x and y agree, whatever the options. It
// is a quick way to shortlist pairs for Differences.
func (c *Comparer) Closeness(x, y Ref) (fields int) {
	p, px, py := c.root, x.at, y.at
	for range 2 { // an interface, and a pointer in it
		if k := p.typ.Kind(); k == reflect.Pointer || k == reflect.Interface {
			vx, vy := at(p.typ, px).Elem(), at(p.typ, py).Elem()
			if !vx.IsValid() || !vy.IsValid() || vx.Type() != vy.Type() {
				return 0
			}
			p, px, py = planFor(vx.Type()), address(vx), address(vy)
		}
	}
	steps := p.steps
	if p.message {
		steps = steps[0].elem.steps
	}
	for i := range steps {
		if c.same(steps[i:i+1], px, py) {
			fields++
		}
	}
	return fields
}

// Value returns what r refers to.
func (c *Comparer) Value(r Ref) reflect.Value { return at(c.root.typ, r.at) }
