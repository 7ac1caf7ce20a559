package show

import "reflect"

// A Mask names the fields to print as <masked>.
type Mask struct {
	fields map[string]*Mask
	hide   bool
}

func (m *Mask) field(_ reflect.Type, f *reflect.StructField) *Mask { return m.fields[f.Name] }

// masked prints <masked> if the value in hand is hidden.
func (p *Printer) masked() bool {
	if p.mask == nil || !p.mask.hide {
		return false
	}
	p.text("<masked>")
	return true
}
