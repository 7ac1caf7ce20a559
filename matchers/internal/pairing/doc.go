// Package pairing pairs expected elements ("wants") with actual ones ("gots")
// under any relation, without trying every pair. Both are known by index.
//
// Hashes only propose pairs and each is confirmed. Augmenting paths from the
// wants left over then make the matching a maximum one, so the result is right
// even where the relation is not transitive, as with a tolerance.
//
// No result depends on the order of the hashes' values.
package pairing
