// Package progress shows how a run is getting on, in the last line of a terminal, below the log.
package progress
