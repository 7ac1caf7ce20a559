// Package actual reads the output that an assertion is about. Matchers and
// golden files take it as any, and accept the same forms because both come here:
//
//   - a *testsink.Sink[T]
//   - a slice of values, or of testsink.Record[T]
//   - an iter.Seq of values, or of testsink.Record[T]
//
// [Read] takes one snapshot, so a sink that goroutines are filling is seen at
// one instant and a sequence is run once.
package actual
