// Package rillbatch tests a published library, github.com/destel/rill, unchanged.
package rillbatch
