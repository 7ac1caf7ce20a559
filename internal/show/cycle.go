package show

import (
	"reflect"
	"strconv"
)

// A reference identifies a pointer, map or slice that is being printed.
type reference struct {
	to     uintptr
	length int
	plan   *plan
}

// following wraps the way to print what a pointer, map or slice refers to. For one that
// leads back to a value still being printed, it prints <cycle n> instead, where n counts
// the references from there to here.
func following(pl *plan, content printFunc) printFunc {
	return func(p *Printer, v reflect.Value, n naming) {
		ref, depth := reference{to: v.Pointer(), plan: pl}, len(p.path)
		if v.Kind() == reflect.Slice {
			ref.length = v.Len()
		}
		switch at, again := p.path[ref]; {
		case v.IsNil() && n == noName:
			p.text("nil")
		case v.IsNil() && v.Kind() == reflect.Pointer:
			p.text("(" + pl.names[n] + ")(nil)")
		case v.IsNil():
			p.text(pl.names[n] + "(nil)")
		case again:
			p.text("<cycle " + strconv.Itoa(depth-at) + ">")
		case depth >= MaxDepth:
			p.cut = true
		default:
			if p.path == nil {
				p.path = map[reference]int{}
			}
			p.path[ref] = depth
			content(p, v, n)
			delete(p.path, ref)
		}
	}
}
