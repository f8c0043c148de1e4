package zookeeper

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
)

func TestANameIsResolvedForEachConnection(t *testing.T) {
	t.Parallel()
	proxy := zktest.NewProxy(t, zktest.Addr(t))
	ip, port, err := net.SplitHostPort(proxy.Addr)
	require.NoError(t, err)
	s, err := newSession(Config{Servers: []string{"zk.test:" + port}, SessionTimeout: time.Minute, CallTimeout: time.Minute}, zap.NewNop())
	require.NoError(t, err)
	var known atomic.Bool
	s.lookUp = func(context.Context, string) ([]string, error) {
		if !known.Load() {
			return nil, errors.New("no such host")
		}
		return []string{ip}, nil
	}
	s.start()
	defer s.Close()

	for range 2 {
		require.Eventually(t, func() bool {
			err := s.Check(t.Context())
			return err != nil && strings.Contains(err.Error(), "no such host")
		}, time.Minute, time.Millisecond)
		known.Store(true)
		_, err = s.Get(t.Context(), "/")
		require.NoError(t, err)

		known.Store(false)
		proxy.LoseReply("/break", 1)
		_, err = s.Get(t.Context(), "/break")
		assert.ErrorContains(t, err, "lost contact")
	}
}
