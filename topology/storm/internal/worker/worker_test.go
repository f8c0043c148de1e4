package worker

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

// chain is a spout (task 1) that emits what it is fed, a bolt (2) that passes it on and emits 99 in Flush, and a sink (3).
type chain struct {
	feed  chan byte
	acked chan uint64
}

func newChain() (*chain, *topology.Topology) {
	c := &chain{feed: make(chan byte), acked: make(chan uint64, 1<<10)}
	t := topology.New("chain")
	spout := topology.AddSpout[*chain](t, "spout", func() *chain { return c })
	bolt := topology.AddBolt[relay](t, "bolt", func() relay { return relay{} }).From(topology.Shuffle(spout))
	topology.AddSinkFunc(t, "sink", func(context.Context, []byte) error { return nil }).From(topology.Shuffle(bolt)).Batch(10, time.Hour)
	return c, t
}

func (c *chain) Next(ctx context.Context, out *topology.Source[byte]) error {
	select {
	case n, ok := <-c.feed:
		if !ok {
			return io.EOF
		}
		out.Emit(n, uint64(n))
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *chain) Ack(_ context.Context, ids []uint64) error {
	for _, id := range ids {
		c.acked <- id
	}
	return nil
}

type relay struct{}

func (relay) Execute(_ context.Context, n byte, out *topology.Emitter[byte]) error {
	out.Emit(n)
	return nil
}

func (relay) Flush(_ context.Context, out *topology.Emitter[byte]) error {
	out.Emit(99)
	return nil
}

// emit has the spout send n in a batch of its own, and returns the root's id. It answers pings meanwhile.
func (c *chain) emit(s *script, n byte) uint64 {
	c.feed <- n
	return s.await(func(f bridge.Frame) bool {
		if signalling(ping)(f) {
			s.send(bridge.Frame{Kind: bridge.Acked, ID: f.ID})
		}
		return f.Kind == bridge.Batch
	}).ID
}

func TestALossIsReplayedInOrderWithAllThatFollowed(t *testing.T) {
	t.Parallel()
	c, top := newChain()
	s := play(t, top, 1, "", nil)
	s.send(bridge.Frame{Kind: bridge.Activate})
	first, lost, later := c.emit(s, 1), c.emit(s, 2), c.emit(s, 3)
	close(c.feed)
	s.send(bridge.Frame{Kind: bridge.Acked, ID: later})
	s.send(bridge.Frame{Kind: bridge.Acked, ID: first})
	require.EqualValues(t, 1, receive(t, c.acked))

	s.send(bridge.Frame{Kind: bridge.Failed, ID: lost})
	second, third := s.await(ofKind(bridge.Batch)), s.await(ofKind(bridge.Batch))
	assert.Equal(t, [][]byte{{2}, {3}}, [][]byte{numbersIn(second), numbersIn(third)})
	s.await(signalling(endMark))
	require.Empty(t, c.acked, "the earlier ack of 3 is forgotten")

	s.send(bridge.Frame{Kind: bridge.Acked, ID: third.ID})
	s.send(bridge.Frame{Kind: bridge.Acked, ID: second.ID})
	assert.Equal(t, []uint64{2, 3}, []uint64{receive(t, c.acked), receive(t, c.acked)})
}

func TestASpoutIsAckedPastAGapThatOutlivesEveryTimeout(t *testing.T) {
	t.Parallel()
	c, top := newChain()
	s := play(t, top, 1, bridge.MessageTimeout+"=3", map[string]string{"engine.queue-size": "1"})
	s.send(bridge.Frame{Kind: bridge.Activate})
	held := c.emit(s, 0)
	for n := range byte(2 * keptWindows * queuesPerWindow) {
		s.send(bridge.Frame{Kind: bridge.Acked, ID: c.emit(s, n+1)})
	}
	require.EqualValues(t, 1, receive(t, c.acked))
	s.send(bridge.Frame{Kind: bridge.Failed, ID: held})
	assert.Equal(t, []byte{0}, numbersIn(s.await(ofKind(bridge.Batch))))
}

func TestABoltWaitsForItsTargetAndPingsAgain(t *testing.T) {
	t.Parallel()
	_, top := newChain()
	s := play(t, top, 2, "", map[string]string{"engine.queue-size": "1"})
	for range queuesPerWindow + 1 {
		s.deliver(1, 2, numbers(1, 7))
	}
	sent, pings := 0, map[uint64]int{}
	var last message
	s.await(func(f bridge.Frame) bool {
		if f.Kind == bridge.Batch {
			sent++
		} else if signalling(ping)(f) {
			last, _ = parseMessage(f.Payload)
			pings[last.number]++
		}
		return pings[last.number] == 2
	})
	require.Equal(t, queuesPerWindow, sent)
	last.kind = pong
	s.deliver(3, 2, last)
	assert.Equal(t, []uint64{queuesPerWindow + 1}, s.await(ofKind(bridge.Batch)).Anchors)
}

func TestAReplacedSendersBatchesFail(t *testing.T) {
	t.Parallel()
	_, top := newChain()
	s := play(t, top, 2, "", nil)
	const old, current = 100, 200
	s.deliver(1, 2, numbers(current, 1))
	s.await(ofKind(bridge.Ack))
	late := s.deliver(1, 2, numbers(old, 2))
	assert.Equal(t, late, s.await(ofKind(bridge.Fail)).ID)
	s.deliver(1, 2, numbers(current, 3))
	assert.Equal(t, []byte{3}, numbersIn(s.await(ofKind(bridge.Batch))))
}

func TestFlushRunsAgainOnlyAfterNewInput(t *testing.T) {
	t.Parallel()
	_, top := newChain()
	s := play(t, top, 2, "", nil)
	next := func() []byte { return numbersIn(s.await(ofKind(bridge.Batch))) }
	for n := range byte(2) {
		s.deliver(1, 2, numbers(1, n))
		s.deliver(1, 2, message{kind: endMark, start: 1})
		s.deliver(1, 2, message{kind: endMark, start: 1})
		assert.Equal(t, [][]byte{{n}, {99}}, [][]byte{next(), next()})
		s.await(signalling(endMark))
	}
	s.await(signalling(endMark)) // for a target that has restarted
}

func TestAPauseMakesASinkWriteWhatItHas(t *testing.T) {
	t.Parallel()
	_, top := newChain()
	s := play(t, top, 3, "", nil)
	waiting := s.deliver(2, 3, numbers(1, 7))
	s.deliver(2, 3, message{kind: pauseMark, start: 1})
	s.await(func(f bridge.Frame) bool { return f.Kind == bridge.Ack && f.ID == waiting })
}

// watchful is a bolt that blocks on a 0, and tells how the context of its Prepare is in Close.
type watchful struct {
	ctx     context.Context
	blocked chan struct{}
	inClose chan error
}

func (w *watchful) Prepare(ctx context.Context, _ *topology.Task) error {
	w.ctx = ctx
	return nil
}

func (w *watchful) Execute(ctx context.Context, n byte, _ *topology.Emitter[byte]) error {
	if n == 0 {
		close(w.blocked)
		<-ctx.Done()
	}
	return ctx.Err()
}

func (w *watchful) Close(context.Context) error {
	w.inClose <- w.ctx.Err()
	return nil
}

func TestPreparesContextOutlivesCloseUnlessACallMustBeCancelled(t *testing.T) {
	t.Parallel()
	for input, want := range []error{context.Canceled, nil} {
		bolt, top := &watchful{blocked: make(chan struct{}), inClose: make(chan error, 1)}, topology.New("watchful")
		spout := topology.AddSpout[*chain](top, "spout", func() *chain { return nil })
		topology.AddBolt[*watchful](top, "bolt", func() *watchful { return bolt }).From(topology.Shuffle(spout))
		s := play(t, top, 2, "", nil)
		s.deliver(1, 2, numbers(1, byte(input)))
		if want == nil {
			s.await(ofKind(bridge.Ack))
		} else {
			receive(t, bolt.blocked)
		}
		require.NoError(t, s.toWorker.Close())
		assert.Equal(t, want, receive(t, bolt.inClose))
	}
}

func TestTheClustersOwnSettingsAreChecked(t *testing.T) {
	t.Parallel()
	_, top := newChain()
	require.ErrorContains(t, play(t, top, 1, "topology.acker.executors=0", nil).result(), "topology.acker.executors=0 is refused")
}

func TestAForeignTupleEndsTheWorker(t *testing.T) {
	t.Parallel()
	_, top := newChain()
	s := play(t, top, 2, "", nil)
	s.send(bridge.Frame{Kind: bridge.Input, Task: 2, Peer: 1, Payload: []byte("text")})
	require.ErrorContains(t, s.result(), "not one of Upspout's")
}

func TestAFastTargetHasLittleWorkWaiting(t *testing.T) {
	t.Parallel()
	var w window
	w.init(&task.Node{Kind: task.KindBolt}, false, 32_768)
	w.roundTrip = 0
	for _, c := range []struct{ perSecond, tupleSize, limit int64 }{
		{10_000, 10, 2000},         // 0.2 s
		{1_000_000, 10, 32_768},    // the queue's size
		{200_000, 1024, 4096},      // ampleBytes
		{10_000_000, 10, 100_000},  // 10 ms
		{100_000_000, 10, 524_288}, // the ceiling
	} {
		w.follow(amount{c.perSecond, c.perSecond * c.tupleSize}, time.Second)
		assert.InDelta(t, c.limit, w.limit.Load(), 1, "%+v", c)
	}
}

func TestAWindowIsBoundedByBytesAndFollowsItsTarget(t *testing.T) {
	t.Parallel()
	var w window
	w.init(&task.Node{Kind: task.KindBolt}, false, 8192)
	w.add(amount{tuples: 1, bytes: remoteWindowBytes})
	require.True(t, w.full())
	w.takenAt = time.Now().Add(-time.Minute)
	w.answer(w.mark())
	require.False(t, w.full())
	assert.Equal(t, 1, w.batchSize(), "one tuple a minute")
}
