package zookeeper_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/services/zookeeper"
)

type candidate struct {
	leading atomic.Bool
	terms   atomic.Int32
	stop    func()
}

func campaign(t *testing.T, s *zookeeper.Session) *candidate {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	c := &candidate{stop: func() { cancel(); running.Wait() }}
	running.Go(func() {
		assert.NoError(t, s.Campaign(ctx, "/election", func(term context.Context) error {
			c.terms.Add(1)
			c.leading.Store(true)
			<-term.Done()
			c.leading.Store(false)
			return term.Err()
		}))
	})
	t.Cleanup(c.stop)
	return c
}

func leaders(candidates ...*candidate) (n int) {
	for _, c := range candidates {
		if c.leading.Load() {
			n++
		}
	}
	return n
}

func awaitQueue(t *testing.T, s *zookeeper.Session, length int) (names []string) {
	t.Helper()
	require.Eventually(t, func() bool {
		names, _ = s.Children(t.Context(), "/election")
		return len(names) == length
	}, patience, tick)
	return names
}

func TestCandidatesLeadInTurn(t *testing.T) {
	t.Parallel()
	server := zktest.Addr(t) + zktest.Root()
	var candidates []*candidate
	for i := range 3 {
		s := open(t, server)
		candidates = append(candidates, campaign(t, s))
		awaitQueue(t, s, i+1)
	}
	for _, c := range candidates {
		require.Eventually(t, c.leading.Load, patience, tick)
		assert.Equal(t, 1, leaders(candidates...))
		c.stop()
	}
	awaitQueue(t, open(t, server), 0)
}

func TestALeaderThatIsCutOffStepsDownWithNoWordFromTheServer(t *testing.T) {
	t.Parallel()
	root, proxy := zktest.Root(), zktest.NewProxy(t, zktest.Addr(t))
	first := campaign(t, open(t, proxy.Addr+root, impatient))
	require.Eventually(t, first.leading.Load, patience, tick)
	s := open(t, zktest.Addr(t)+root)
	second := campaign(t, s)

	proxy.Cut()
	require.Eventually(t, func() bool { return !first.leading.Load() && second.leading.Load() }, patience, tick)

	proxy.Heal()
	awaitQueue(t, s, 2)
	assert.False(t, first.leading.Load())
	second.stop()
	require.Eventually(t, first.leading.Load, patience, tick)
}

func TestALostReplyToTheCreateLeavesOneNode(t *testing.T) {
	t.Parallel()
	root, proxy := zktest.Root(), zktest.NewProxy(t, zktest.Addr(t))
	lost := proxy.LoseReply("candidate-", 1)
	c := campaign(t, open(t, proxy.Addr+root))
	<-lost

	require.Eventually(t, c.leading.Load, patience/2, tick, "the orphan must not be waited out")
	names, err := open(t, zktest.Addr(t)+root).Children(t.Context(), "/election")
	require.NoError(t, err)
	require.Len(t, names, 1)
	assert.Regexp(t, "1$", names[0], "the first create did reach the server")
	assert.EqualValues(t, 1, c.terms.Load())
}

func TestALeaderWhoseNodeIsDeletedStepsDownAndStandsAgain(t *testing.T) {
	t.Parallel()
	s := open(t, zktest.Addr(t)+zktest.Root())
	c := campaign(t, s)
	require.Eventually(t, c.leading.Load, patience, tick)

	require.NoError(t, s.Commit(t.Context(),
		zookeeper.Delete("/election/"+awaitQueue(t, s, 1)[0], zookeeper.AnyVersion),
		zookeeper.Delete("/election", zookeeper.AnyVersion)))
	require.Eventually(t, func() bool { return c.terms.Load() == 2 }, patience, tick)
}

func TestALeaderThatReturnsResigns(t *testing.T) {
	t.Parallel()
	s := open(t, zktest.Addr(t)+zktest.Root())
	tired := errors.New("tired")
	assert.ErrorIs(t, s.Campaign(t.Context(), "/election", func(context.Context) error { return tired }), tired)
	names, err := s.Children(t.Context(), "/election")
	require.NoError(t, err)
	assert.Empty(t, names)
}

func TestEachLongOutageEndsWithOneLeader(t *testing.T) {
	t.Parallel()
	server := zktest.Start(t)
	var candidates []*candidate
	for range 3 {
		candidates = append(candidates, campaign(t, open(t, server.Addr, impatient)))
	}
	elected := func() bool { return leaders(candidates...) == 1 }
	require.Eventually(t, elected, patience, tick)

	for outage := range 5 {
		server.Stop()
		require.Eventually(t, func() bool { return leaders(candidates...) == 0 }, patience, tick)
		if outage == 3 {
			require.NoError(t, server.Wipe())
		}
		time.Sleep(3 * shortSession)
		require.NoError(t, server.Restart())
		require.Eventually(t, elected, patience, tick)
		// A server that is starting may take a connection and never answer it, which a patient session would wait out.
		observer := open(t, server.Addr)
		awaitQueue(t, observer, 3)
		observer.Close()
		require.Eventually(t, elected, patience, tick)
	}
}
