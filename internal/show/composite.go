package show

import (
	"bytes"
	"cmp"
	"iter"
	"reflect"
	"sort"
	"strconv"
)

func (p *Printer) planStruct(pl *plan, t reflect.Type) printFunc {
	type field struct {
		reflect.StructField
		label string
		plan  *plan
	}
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Name == "_" || f.Name == "XXX_sizecache" { // older protobuf code sets it when marshalling
			continue
		}
		label := f.Name + ": "
		if len(fields) > 0 {
			label = ", " + label
		}
		fields = append(fields, field{f, label, p.plan(f.Type)})
	}
	if t.Name() != "" {
		pl.names[noName] = pl.names[shortName]
	} else {
		pl.names[shortName] = ""
	}
	return func(p *Printer, v reflect.Value, n naming) {
		p.text(pl.names[n])
		p.text("{")
		outer := p.mask
		for i := range fields {
			f := &fields[i]
			p.text(f.label)
			if outer != nil {
				if p.mask = outer.field(t, &f.StructField); p.masked() {
					continue
				}
			}
			p.print(f.plan, v.Field(f.Index[0]), noName)
		}
		p.mask = outer
		p.text("}")
	}
}

func (p *Printer) planPointer(pl *plan, t reflect.Type) printFunc {
	elem := p.plan(t.Elem())
	return following(pl, func(p *Printer, v reflect.Value, n naming) {
		if !isStandardError(t.Elem()) {
			p.text("&")
		}
		p.print(elem, v.Elem(), n)
	})
}

func printInterface(p *Printer, v reflect.Value, _ naming) {
	if v.IsNil() {
		p.text("nil")
		return
	}
	p.dynamic(exposed(v).Elem(), qualifiedName)
}

func (p *Printer) planList(pl *plan, t reflect.Type) printFunc {
	elem := p.plan(t.Elem())
	list := func(p *Printer, v reflect.Value, n naming) {
		open, end := "[", "]"
		if n != noName {
			open, end = pl.names[n]+"{", "}"
		}
		p.text(open)
		p.list(v.Len(), func(i int) { p.print(elem, v.Index(i), noName) })
		p.text(end)
	}
	if t.Kind() == reflect.Slice {
		list = following(pl, list)
	}
	return func(p *Printer, v reflect.Value, n naming) {
		if p.inError && t.Elem().Kind() == reflect.Uintptr {
			p.text("<stack>")
		} else {
			list(p, v, n)
		}
	}
}

// list prints n items with commas between them.
func (p *Printer) list(n int, item func(i int)) {
	for i := 0; i < n && !p.full(); i++ {
		if i > 0 {
			p.text(", ")
		}
		item(i)
	}
}

func (p *Printer) planMap(pl *plan, t reflect.Type) printFunc {
	keyPlan, elemPlan := p.plan(t.Key()), p.plan(t.Elem())
	keysAreNames := holder(t) == t && t.Key().Kind() == reflect.String
	return following(pl, func(p *Printer, v reflect.Value, n naming) {
		p.text(pl.names[n])
		key, elem := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		p.entries(v.Len(), func(yield func(reflect.Value) bool) {
			for it := exposed(v).MapRange(); it.Next(); {
				key.SetIterKey(it)
				elem.SetIterValue(it)
				p.key(keyPlan, key)
				if keysAreNames {
					p.named(key.String(), func() { p.print(elemPlan, elem, noName) })
				} else {
					p.print(elemPlan, elem, noName)
				}
				if !yield(key) {
					return
				}
			}
		})
	})
}

// key prints a map's key, to which no mask applies, and the colon after it.
func (p *Printer) key(pl *plan, key reflect.Value) {
	mask := p.mask
	p.mask = nil
	p.print(pl, key, noName)
	p.mask = mask
	p.text(": ")
}

// entries prints a map of size n in braces. Each step of printed prints one
// entry and yields its key; they are then sorted, integer keys by value and
// others by their text. A map that does not fit shows only its size, because
// the entries that did fit would be a random choice.
func (p *Printer) entries(n int, printed iter.Seq[reflect.Value]) {
	type entry struct {
		rank     uint64
		from, to int
	}
	if p.text("{"); p.full() {
		return
	}
	start, from := len(p.buf), 0
	list := make([]entry, 0, min(n, p.room()))
	for key := range printed {
		if p.full() {
			p.buf = append(p.buf[:start], strconv.Itoa(n)+" in all: "...)
			return
		}
		e := entry{from: from, to: len(p.buf) - start}
		if key.CanInt() {
			e.rank = uint64(key.Int()) ^ 1<<63
		} else if key.CanUint() {
			e.rank = key.Uint()
		}
		list, from = append(list, e), e.to
	}
	if len(list) > 1 {
		text := bytes.Clone(p.buf[start:])
		sort.Slice(list, func(i, j int) bool {
			a, b := list[i], list[j]
			return cmp.Or(cmp.Compare(a.rank, b.rank), bytes.Compare(text[a.from:a.to], text[b.from:b.to])) < 0
		})
		p.buf = p.buf[:start]
		p.list(len(list), func(i int) { p.buf = append(p.buf, text[list[i].from:list[i].to]...) })
	}
	p.text("}")
}
