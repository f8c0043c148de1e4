// Package table connects topologies to the program's database: a spout on its leased queue, and sinks that store
// any entity.
package table
