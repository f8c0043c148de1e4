package storm

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/upspout/upspout/internal/testenv"
)

// Shared is one cluster for all the tests of a package, started by the first that needs it.
type Shared struct {
	isolation error
	start     func() (*Cluster, error)
}

// NewShared calls [Isolate], and so belongs at the top of TestMain.
func NewShared(options Options) *Shared {
	return &Shared{
		isolation: Isolate(),
		start: sync.OnceValues(func() (*Cluster, error) {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
			defer cancel()
			return Start(ctx, options)
		}),
	}
}

// Cluster returns the cluster, or skips the test on a machine that cannot run one.
func (s *Shared) Cluster(tb testing.TB) *Cluster {
	tb.Helper()
	if _, err := Home(); err != nil {
		testenv.Missing(tb, "Storm", "install Java 17 and Maven, and run .ci/install-storm")
	}
	if s.isolation != nil {
		testenv.Missing(tb, "a network namespace", "run on Linux, as root or with user namespaces allowed: "+s.isolation.Error())
	}
	cluster, err := s.start()
	if err != nil {
		tb.Fatal(err)
	}
	return cluster
}
