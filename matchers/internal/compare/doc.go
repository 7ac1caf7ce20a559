// Package compare holds an output against what a matcher expects of it.
//
// [New] checks the types and binds each expected element to the output's. A
// check such as [Comparison.InAnyOrder] then does only the work that its
// verdict needs, and leaves the rest to [Verdict.Explain], which is bounded.
// Package pairing finds the pairs and package report prints what is found.
package compare
