// Package enginetest is the suite that every engine passes.
//
// Starting a topology on a cluster is slow, so all cases are parts of one topology. Its components may run in other
// processes: they report to the test, and wait for it, through files in one directory.
package enginetest

import (
	"slices"
	"sync"
	"testing"

	"github.com/upspout/upspout/topology"
)

// Engine is a running [Topology].
type Engine interface {
	// Health returns the engine's complaints, which may include past ones.
	Health() string
	// Stop stops the topology in the way that drains it, and returns when its tasks have closed.
	Stop(t *testing.T)
}

// A testCase is a part of the topology, and what must come of it.
type testCase struct {
	name  string // short, since it begins the names of its components
	about string
	build func(b builder)
	check func(o observer)
	// A case about stopping has these instead of check: what to wait for before the stop, and what must hold after it.
	beforeStop, afterStop func(o observer)
}

var cases = slices.Concat(groupingCases, ackCases, flowCases, failureCases, stopCases)

// Topology returns the topology of all cases. It needs the keys of [Config].
func Topology(name string) *topology.Topology {
	t := topology.New(name, module)
	for _, c := range cases {
		c.build(builder{t, c.name})
	}
	return t
}

// Config returns the configuration for a run whose files go in dir.
func Config(dir string) map[string]string {
	return map[string]string{
		"enginetest.dir":     dir,
		"engine.stuck-after": "2s",
		"engine.backoff":     "1ms",
		"engine.max-backoff": "100ms",
	}
}

// Run checks a topology that has been started with [Config], and stops it.
func Run(t *testing.T, dir string, engine Engine) {
	each := func(phase func(testCase) func(observer)) {
		var all sync.WaitGroup
		for _, c := range cases {
			if check := phase(c); check != nil {
				// Not t.Parallel, which would let only as many cases wait at once as there are cores.
				all.Go(func() {
					t.Run(c.about, func(t *testing.T) { check(observer{t, journal{dir}, c.name, engine}) })
				})
			}
		}
		all.Wait()
	}
	each(func(c testCase) func(observer) { return c.check })
	each(func(c testCase) func(observer) { return c.beforeStop })
	engine.Stop(t)
	each(func(c testCase) func(observer) { return c.afterStop })
}
