// Package topologytest runs bolts and whole topologies in tests, on the real engine, without sleeps.
//
// [RunBolt] and [RunSink] give one component some inputs, and [RunSpout] reads one to its end. [New] takes a whole
// topology, whose spouts the test may [Feed], whose streams it may [Capture], and whose ticks it gives by hand.
// Services are swapped for fakes with [Replace].
//
// Retries don't wait, and dead letters are kept in memory. One that the test never asks for fails it.
// Without database.url, the database is a new SQLite file in the test's temporary directory.
package topologytest
