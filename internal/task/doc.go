// Package task runs spouts, bolts and sinks: it constructs, prepares, executes, retries, dead-letters, ticks and closes
// them. An engine only decides where tasks live, and moves batches between them.
//
// A [Runtime] holds the one container of a process. It makes a [Run] for each topology, to which an engine adds
// executors. A task's output collects in an [Outlet], is split by each edge's grouping, and leaves as a [Batch] through
// a [Port] for each target task. The engine hands a batch to its target with [Task.Push] or [Task.Deliver].
//
// Acks follow from reference counts, kept per batch as long as no tuple needs a fate of its own: see [origin].
package task
