// Package rows turns text into typed rows and back: CSV, TSV, JSON Lines and plain lines.
//
// It knows nothing of files or topologies. Reflection happens when a [Reader] or an [Encoder] is made, which binds each
// column to a field of one scratch value. [Reader.ReadAhead] stores the usual rows straight into a slice, by the
// fields' offsets.
package rows
