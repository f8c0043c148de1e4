package zookeeper

import (
	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
)

// Module provides the [*Session], and the health check "zookeeper". The boot does not wait for a server.
var Module = di.NewModule("zookeeper",
	di.Config("zookeeper", DefaultConfig()),
	di.Provide(provideSession),
	di.Provide(provideCheck, di.Member(0)),
)

func provideSession(lifecycle fx.Lifecycle, config Config, log *zap.Logger) (*Session, error) {
	s, err := newSession(config, log)
	if err == nil {
		lifecycle.Append(fx.StartStopHook(s.start, s.Close))
	}
	return s, err
}

func provideCheck(s *Session) ops.Check { return ops.Check{Name: "zookeeper", Run: s.Check} }
