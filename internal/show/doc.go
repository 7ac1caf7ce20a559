// Package show is the one value printer, for reports, explanations and golden
// files. A value becomes one line that is the same on every run and machine:
//
//	Verdict{User: "user1", Match: true}
//
// Values of one type that differ print differently, unexported fields
// included, and a value in an interface brings its type. Only what has no
// content to show is exempt: functions, channels, unsafe pointers, locks and
// the call stacks in errors. Values that are equal in spite of their
// representation, such as one instant in two zones, print alike.
//
// Golden files store this text, so a change to it breaks users' files:
// docs/golden-files.md describes it and the tests pin it.
package show
