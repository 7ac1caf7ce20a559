package harness

import (
	"reflect"

	"github.com/streamtest/streamtest/harness/internal/flow"
	"github.com/streamtest/streamtest/harness/internal/operator/temporal"
	"github.com/streamtest/streamtest/internal/deepcopy"
)

// Table is a keyed stream that is read as the changes to a table with a row of type R for each key.
type Table[K comparable, R any] struct {
	changes Keyed[K, R]
	deletes func(R) bool
}

// AsTable has each record of changes replace its key's row, or remove that row if deletes
// is true for it. deletes may be nil.
func AsTable[K comparable, R any](changes Keyed[K, R], deletes func(R) bool) Table[K, R] {
	if deletes == nil {
		deletes = func(R) bool { return false }
	}
	return Table[K, R]{changes, deletes}
}

// TableJoin calls f for each record of in whose key has a row when the record arrives, as
// Kafka Streams joins a KStream to a KTable. A change to the table emits nothing. The result's
// state is the rows.
func TableJoin[K comparable, L, R, O any](in Keyed[K, L], table Table[K, R], f func(left L, row R, emit func(O)), opts ...OperatorOption) *Processed[K, R, O] {
	n := newNode(in.stream.Source(), "tablejoin", opts)
	n.Require("f", f == nil)
	p := joinLatest(n, in, table, matchedOnly(f))
	n.Test().Helper()
	n.Refuse()
	return p
}

// LeftTableJoin is TableJoin, but also calls f, with a zero row, for a record whose key has none.
func LeftTableJoin[K comparable, L, R, O any](in Keyed[K, L], table Table[K, R], f func(left L, row R, matched bool, emit func(O)), opts ...OperatorOption) *Processed[K, R, O] {
	n := newNode(in.stream.Source(), "tablejoin", opts)
	n.Require("f", f == nil)
	p := joinLatest(n, in, table, f)
	n.Test().Helper()
	n.Refuse()
	return p
}

// TemporalJoin calls f for each record of in whose key had a row at the record's event time,
// as Flink's FOR SYSTEM_TIME AS OF. A change counts from its own time on, and of two for one
// time the later to arrive counts. A record waits until the watermarks of both inputs have
// reached its time, which its results have too.
//
// A late record is joined at the next watermark, and finds no row if the one that it needs is
// gone. As in Flink, a key forgets the rows whose successors the watermark has reached each time
// that it reaches one of the key's records, or a change that has come since the key last did so.
func TemporalJoin[K comparable, L, R, O any](in Keyed[K, L], table Table[K, R], f func(left L, row R, emit func(O)), opts ...OperatorOption) Stream[O] {
	n := newNode(in.stream.Source(), "temporaljoin", opts)
	n.Require("f", f == nil)
	out := joinAsOf(n, in, table, matchedOnly(f))
	n.Test().Helper()
	n.Refuse()
	return out
}

// LeftTemporalJoin is TemporalJoin, but also calls f, with a zero row, for a record whose key had none.
func LeftTemporalJoin[K comparable, L, R, O any](in Keyed[K, L], table Table[K, R], f func(left L, row R, matched bool, emit func(O)), opts ...OperatorOption) Stream[O] {
	n := newNode(in.stream.Source(), "temporaljoin", opts)
	n.Require("f", f == nil)
	out := joinAsOf(n, in, table, f)
	n.Test().Helper()
	n.Refuse()
	return out
}

func matchedOnly[L, R, O any](f func(L, R, func(O))) func(L, R, bool, func(O)) {
	return func(left L, row R, matched bool, emit func(O)) {
		if matched {
			f(left, row, emit)
		}
	}
}

// copier returns what gives a join's function a row of its own, as a table that is serialized does.
func copier[R any](n *flow.Node) func(R) R {
	if deepcopy.Flat(reflect.TypeFor[R]()) {
		return func(row R) R { return row }
	}
	scratch := new(R)
	return func(row R) R {
		*scratch = row
		n.Runtime.Copy(scratch, scratch)
		return *scratch
	}
}

func joinLatest[K comparable, L, R, O any](n *flow.Node, in Keyed[K, L], table Table[K, R], f func(L, R, bool, func(O))) *Processed[K, R, O] {
	p, c := newProcessed[K, R, O](n, nil, in.stream, table.changes.stream)
	emit, own := c.Emit, copier[R](n)
	p.op.Records[0] = func(v any) error {
		row, matched := c.State()
		p.op.NoteLookup(matched)
		f(*v.(*L), own(row), matched, emit)
		return nil
	}
	p.op.Records[1] = func(v any) error {
		if row := *v.(*R); table.deletes(row) {
			c.ClearState()
		} else {
			c.SetState(row)
			p.op.NoteRow()
		}
		return nil
	}
	n.Add(p.op)
	return p
}

func joinAsOf[K comparable, L, R, O any](n *flow.Node, in Keyed[K, L], table Table[K, R], f func(L, R, bool, func(O))) Stream[O] {
	out, emit := flow.Results[O](n)
	own := copier[R](n)
	temporal.Add(out, in.stream, table.changes.stream, func(change any) bool { return table.deletes(*change.(*R)) }, func(record, row any) {
		f(*record.(*L), own(orZero[R](row)), row != nil, emit)
	})
	return (*stream[O])(out.Stream())
}
