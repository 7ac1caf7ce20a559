package show

import (
	"reflect"
	"strings"
)

// A plan is the way to print one type.
type plan struct {
	print printFunc
	names [3]string // by naming
	// namesItself is set if print shows the type as far as it needs showing.
	// Other values are wrapped, as in int64(1).
	namesItself bool
}

type printFunc func(p *Printer, v reflect.Value, n naming)

func (p *Printer) plan(t reflect.Type) *plan {
	if pl := p.plans[t]; pl != nil {
		return pl
	}
	if p.plans == nil {
		p.plans = map[reflect.Type]*plan{}
	}
	pl := &plan{}
	pl.names[shortName], pl.names[qualifiedName] = typeName(t, false), typeName(t, true)
	p.plans[t] = pl // before its parts, which may lead back to t
	if pl.print = known(t); pl.print != nil {
		return pl
	}
	p.planKind(pl, t)
	if t.Name() != "" || t.Kind() == reflect.Struct {
		planMethods(pl, t)
	}
	return pl
}

func (p *Printer) planKind(pl *plan, t reflect.Type) {
	pl.namesItself = true
	switch t.Kind() {
	case reflect.Struct:
		pl.print = p.planStruct(pl, t)
	case reflect.Pointer:
		// &int64(1) tells the pointer's type; &1 could also be a *any.
		pl.namesItself = t.Name() == "" && t.Elem().Kind() != reflect.Interface
		pl.print = p.planPointer(pl, t)
	case reflect.Slice, reflect.Array:
		if t.Elem() == reflect.TypeFor[byte]() {
			pl.print, pl.namesItself = printBytes, false
		} else {
			pl.print = p.planList(pl, t)
		}
	case reflect.Map:
		pl.print = p.planMap(pl, t)
	case reflect.Interface:
		pl.print = printInterface
	default:
		pl.print = printScalar
		switch t {
		case reflect.TypeFor[bool](), reflect.TypeFor[int](), reflect.TypeFor[float64](), reflect.TypeFor[string]():
		default: // its literal does not tell its type
			pl.namesItself = false
		}
	}
}

// TypeName spells t without its packages.
func TypeName(t reflect.Type) string { return typeName(t, false) }

// typeName spells t without import paths, and without packages unless qualified.
func typeName(t reflect.Type, qualified bool) string {
	s := strings.ReplaceAll(strings.ReplaceAll(t.String(), "interface {}", "any"), "[]uint8", "[]byte")
	var b strings.Builder
	for s != "" {
		end := strings.IndexAny(s, "[](){}*,; ")
		if end < 0 {
			end = len(s)
		}
		word, _, _ := strings.Cut(s[:end], "·") // the compiler numbers local types
		word = word[strings.LastIndexByte(word, '/')+1:]
		if !qualified {
			word = word[strings.LastIndexByte(word, '.')+1:]
		}
		next := min(end+1, len(s))
		b.WriteString(word)
		b.WriteString(s[end:next])
		s = s[next:]
	}
	return b.String()
}
