// Package examples shows streamtest as its users use it. The three jobs here are
// each tested from a Ginkgo spec, a table test and a golden file, and the
// folders beneath hold the manual's worked examples.
package examples
