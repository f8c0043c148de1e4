// Package worker is the engine inside a Storm worker. It hosts the tasks that Storm has placed there, and moves their
// batches through the Java bridge.
//
// A [link] is the way from one task to one task. Its [window] is the back pressure, and a spout's link has a
// [journal] from which it replays. An [inbox] is the receiving end of all links to one task.
package worker
