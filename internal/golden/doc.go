// Package golden is the golden file format, and the comparing and updating
// behind fixtures.Golden and matchers.MatchGolden.
//
// [Take] turns an output into a [Snapshot]: a header and one line a record.
// [Snapshot.Compare] checks it against a file, and [Snapshot.Update] stores it.
// Files are never parsed back into values; only their lines are compared.
//
// Users keep these files for years. docs/golden-files.md describes version 1,
// and the files in testdata/v1 pin it: they must pass unchanged for ever.
package golden
