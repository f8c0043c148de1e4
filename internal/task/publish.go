//go:build !amd64 || race

package task

import "sync/atomic"

// storeRelease sets *p such that whoever loads the new value also sees the stores before it.
func storeRelease(p *int32, value int32) { atomic.StoreInt32(p, value) }
