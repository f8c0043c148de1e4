// Package onstorm tests the ready sources on a real Storm cluster. It is apart from them since a test binary that runs
// a cluster moves into a network of its own.
package onstorm
