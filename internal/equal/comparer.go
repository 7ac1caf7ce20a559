package equal

import (
	"errors"
	"hash/maphash"
	"reflect"
	"unsafe"

	"github.com/google/go-cmp/cmp"
)

// Comparer compares values of one type, which it takes by address.
// It is for one goroutine, and of no use after it has panicked.
type Comparer struct {
	typ   reflect.Type
	root  plan
	plans map[reflect.Type]*plan
	seed  maphash.Seed

	trails   [2]map[visit]unsafe.Pointer // the references being followed on each side, and their partners
	metFuncs bool                        // the present comparison has come to two functions
	loose    uint64                      // the present hash's share from values that have a rule
	metRule  bool
	guessing int // 0, or one more than the references followed inside a value that has a rule

	options []cmp.Option
	viaCmp  *viaCmp
}

var errFuncs = errors.New("functions cannot be compared; leave them out with cmpopts.IgnoreFields or cmpopts.IgnoreTypes")

// New returns a comparer for values of type t. It panics on an invalid option.
func New(t reflect.Type, options []cmp.Option) *Comparer {
	c := &Comparer{typ: t, options: options, seed: maphash.MakeSeed()}
	c.root.compile(t)
	if len(options) > 0 {
		type nothing struct{}
		cmp.Equal(nothing{}, nothing{}, options...)
	}
	return c
}

// Equal compares the values at x and y. It panics if the answer would depend
// on whether two functions are the same.
func (c *Comparer) Equal(x, y unsafe.Pointer) bool {
	if len(c.options) > 0 {
		return c.cmp().equal(c.load(x), c.load(y))
	}
	c.metFuncs = false
	same := c.walk(c.root.steps, x, y)
	if same && c.metFuncs {
		panic(errFuncs)
	}
	return same
}

// Identical reports that no option could tell the values at x and y apart.
// It may miss that.
func (c *Comparer) Identical(x, y unsafe.Pointer) bool {
	vx, vy := at(c.typ, x), at(c.typ, y)
	return vx.Comparable() && vy.Comparable() && vx.Equal(vy)
}

// Closeness counts the fields in which the values at x and y agree, whatever
// the options. It is a quick way to shortlist pairs for Differences.
func (c *Comparer) Closeness(x, y unsafe.Pointer) (fields int) {
	p := &c.root
	if len(p.steps) == 1 {
		if target, tx, ty := c.targets(&p.steps[0], x, y); target != nil {
			p, x, y = target, tx, ty
		}
	}
	for i := range p.steps {
		if c.walk(p.steps[i:i+1], x, y) {
			fields++
		}
	}
	return fields
}

func (c *Comparer) load(p unsafe.Pointer) any { return at(c.typ, p).Interface() }

func at(t reflect.Type, p unsafe.Pointer) reflect.Value { return reflect.NewAt(t, p).Elem() }

// address returns where v is, or where a copy of it is.
func address(v reflect.Value) unsafe.Pointer {
	if v.CanAddr() {
		return v.Addr().UnsafePointer()
	}
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.UnsafePointer()
}
