package zookeeper_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/services/zookeeper"
)

func invoke(t *testing.T, values map[string]string, function any) error {
	return di.Invoke(t.Context(), di.Spec{Modules: []*di.Module{zookeeper.Module}, Config: config.Map(values)}, function)
}

func TestTheModuleNeedsNoServers(t *testing.T) {
	t.Parallel()
	require.NoError(t, invoke(t, nil, func(s *zookeeper.Session, checks di.Group[ops.Check]) error {
		assert.False(t, s.Configured())
		return checks[0].Run(t.Context())
	}))
}

func TestTheModuleTakesAJavaConnectString(t *testing.T) {
	t.Parallel()
	addr, root := zktest.Addr(t), zktest.Root()
	values := map[string]string{"zookeeper.servers": addr + "," + addr + root, "zookeeper.call-timeout": "1m"}
	require.NoError(t, invoke(t, values, func(s *zookeeper.Session) error { return s.Ensure(t.Context(), "/a") }))
	_, err := open(t, addr).Get(t.Context(), root+"/a")
	assert.NoError(t, err)

	values["zookeeper.servers"] = "a:b"
	assert.ErrorContains(t, invoke(t, values, func(*zookeeper.Session) {}), "write host or host:port")
}
