// Package topology is the vocabulary of a stream program: spouts, bolts and sinks, and the builder that joins them.
//
// A component is a plain struct. Its constructor names the services that it needs, and each task gets an instance of
// its own. Streams are typed, so joining a stream to a bolt of another type does not compile.
//
// Delivery is at least once. A message is acked when all that descends from it is done. A failed call is retried where
// it happened, and its error decides for how long: see [Reject] and [Transient].
//
// A [Topology] only describes. The package app runs it as a program, local runs it inside another program, and
// topologytest runs it in a test.
package topology
