package pardo

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"

	"github.com/streamtest/streamtest/harness/beamtest/internal/sdk"
	"github.com/streamtest/streamtest/internal/millis"
	"github.com/streamtest/streamtest/internal/show"
)

// shape is how a type of record maps to Beam's elements: whole or, for a
// beamtest.KV, as a key and a value.
type shape struct {
	records reflect.Type
	pair    bool
}

func shapeOf(t reflect.Type) shape {
	return shape{t, strings.HasSuffix(t.PkgPath(), "/harness/beamtest") && strings.HasPrefix(t.Name(), "KV[")}
}

func (s shape) parts() []reflect.Type {
	if s.pair {
		return []reflect.Type{s.records.Field(0).Type, s.records.Field(1).Type}
	}
	return []reflect.Type{s.records}
}

func (s shape) part(record any, i int) reflect.Value {
	v := reflect.ValueOf(record).Elem()
	if s.pair {
		return v.Field(i)
	}
	return v
}

func (s shape) decode(c sdk.Codec, encoded []byte, record any) error {
	r := bytes.NewReader(encoded)
	for i, p := range c {
		if err := p.Decode(r, s.part(record, i)); err != nil {
			return err
		}
	}
	return nil
}

// typeName is that of a record with these parts.
func typeName(parts []reflect.Type) string {
	if len(parts) == 2 {
		return fmt.Sprintf("beamtest.KV[%s, %s]", show.TypeName(parts[0]), show.TypeName(parts[1]))
	}
	return show.TypeName(parts[0])
}

// encode returns an input record as Beam sends it, valid until the next call,
// and its key if the DoFn has state or timers. Beam compares keys by their bytes.
func (o *Operator) encode(record any) (encoded []byte, key string) {
	o.buffer.Reset()
	for i, p := range o.program.Input {
		if err := p.Encode(&o.buffer, o.input.part(record, i).Interface()); err != nil {
			o.Node.Runtime.Fail(fmt.Errorf("the record cannot be encoded: %w", err))
		}
		if i == 0 && o.program.Stateful {
			key = o.buffer.String()
		}
	}
	return o.buffer.Bytes(), key
}

// key decodes a key for a person to read.
func (o *Operator) key(encoded string) any {
	key, err := o.program.Input[0].Value(encoded)
	if err != nil {
		return []byte(encoded)
	}
	return key
}

// nearLeast is the latest time that is Beam's least plus a Duration.
const nearLeast = int64(mtime.MinTimestamp) + math.MaxInt64/int64(time.Millisecond)

// toBeam converts an event time. A record without one has Beam's least, as those
// of beam.Create do, and the end of time is that of the global window.
func toBeam(at int64) int64 { return min(max(at, int64(mtime.MinTimestamp)), sdk.Global) }

func fromBeam(at int64) int64 {
	switch {
	case at <= int64(mtime.MinTimestamp):
		return millis.None
	case at >= sdk.Global:
		return millis.End
	}
	return at
}
