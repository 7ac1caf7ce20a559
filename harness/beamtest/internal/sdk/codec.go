package sdk

import (
	"bytes"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/exec"
)

// Codec is Beam's coder for the elements of one collection. It has one Part, or
// two for a key and a value, and an element is their encodings one after the other.
type Codec []Part

// Part is Beam's coder for one type.
type Part struct {
	Type    reflect.Type
	encoder exec.ElementEncoder
	decoder exec.ElementDecoder
}

func newCodec(c *coder.Coder) Codec {
	if coder.IsKV(c) {
		return Codec{newPart(c.Components[0]), newPart(c.Components[1])}
	}
	return Codec{newPart(c)}
}

// Types returns those of its parts.
func (c Codec) Types() (types []reflect.Type) {
	for _, p := range c {
		types = append(types, p.Type)
	}
	return types
}

func newPart(c *coder.Coder) Part {
	return Part{c.T.Type(), exec.MakeElementEncoder(c), exec.MakeElementDecoder(c)}
}

// Encode appends v to b.
func (p Part) Encode(b *bytes.Buffer, v any) (err error) {
	defer recoverInto(&err)
	return p.encoder.Encode(&exec.FullValue{Elm: v}, b)
}

// Decode reads the next value from r into the settable value into.
func (p Part) Decode(r *bytes.Reader, into reflect.Value) (err error) {
	defer recoverInto(&err)
	v, err := p.decoder.Decode(r)
	if err != nil {
		return err
	}
	if v.Elm == nil {
		into.SetZero()
	} else {
		into.Set(reflect.ValueOf(v.Elm))
	}
	return nil
}

// Value decodes one value that Encode has accepted.
func (p Part) Value(encoded string) (any, error) {
	v := reflect.New(p.Type).Elem()
	err := p.Decode(bytes.NewReader([]byte(encoded)), v)
	return v.Interface(), err
}
