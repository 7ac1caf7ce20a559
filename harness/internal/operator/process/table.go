package process

import "github.com/streamtest/streamtest/harness/internal/why"

// NoteRow notes that the current key of a join with a table got a row.
func (o *Operator) NoteRow() { o.Sight(o.Outputs.Main, 1, o.CurrentKey(), 0, 0) }

// NoteLookup notes that a record of the current key looked for its row.
func (o *Operator) NoteLookup(found bool) {
	o.Came.Met = o.Came.Met || found
	o.Sight(o.Outputs.Main, 0, o.CurrentKey(), 0, 0)
}

func missedRow(record, _ why.Sighting) string {
	return "the table had no row when a record arrived (" + why.Key(record.Key) + "): the row came later, or had been removed"
}
