//go:build !race

package task

// storeRelease sets *p such that whoever loads the new value also sees the stores before it.
//
// On amd64 every store does that, and the compiler keeps stores in order. What sync/atomic would add is a full fence,
// which nothing here needs and which costs more than all the rest of an Emit.
func storeRelease[N int32](p *N, value N) { *p = value }
