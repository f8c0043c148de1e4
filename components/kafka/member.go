package kafka

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/gapless"
)

// member keeps the books of one member of a group: which ids stand for which offsets, and how far each partition is acked.
type member struct {
	handover time.Duration
	log      *zap.Logger
	acked    chan struct{} // wakes a handover
	closing  chan struct{}

	mu         sync.Mutex
	partitions map[partitionKey]*partition
	runs       []run // by id; each has unacked records
	nextID     uint64
}

type partitionKey struct {
	topic  string
	number int32
}

// partition is one tenure of a partition. If the partition comes back it is a new one, which old acks can't reach.
type partition struct {
	partitionKey
	tracker gapless.Tracker[kgo.EpochOffset]
	gone    atomic.Bool
}

// mark has the client's next commit say that next is the first record that is not done.
func (p *partition) mark(client *kgo.Client, next kgo.EpochOffset) {
	client.MarkCommitOffsets(map[string]map[int32]kgo.EpochOffset{p.topic: {p.number: next}})
}

// run is consecutive ids for consecutive records of a partition.
type run struct {
	partition      *partition
	id, number     uint64 // of the first: the spout's, and the tracker's
	count, unacked uint64
}

// delivery is records that are to be emitted with consecutive ids.
type delivery struct {
	partition *partition
	records   []*kgo.Record
	id        uint64
}

func newMember(handover time.Duration, log *zap.Logger) *member {
	return &member{
		handover: handover, log: log,
		acked: make(chan struct{}, 1), closing: make(chan struct{}), partitions: map[partitionKey]*partition{},
	}
}

// take gives each polled record an id.
func (m *member) take(client *kgo.Client, fetches kgo.Fetches) (deliveries []delivery) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if len(fetched.Records) == 0 {
			return
		}
		key := partitionKey{fetched.Topic, fetched.Partition}
		p := m.partitions[key]
		if p == nil {
			p = &partition{partitionKey: key}
			m.partitions[key] = p
			// A group that starts at the latest record must come back to this one, even if it is never acked.
			p.mark(client, kgo.EpochOffset{Epoch: fetched.Records[0].LeaderEpoch, Offset: fetched.Records[0].Offset})
		}
		count := uint64(len(fetched.Records))
		var last uint64
		for _, record := range fetched.Records {
			last = p.tracker.Add(1, kgo.EpochOffset{Epoch: record.LeaderEpoch, Offset: record.Offset + 1})
		}
		m.runs = append(m.runs, run{p, m.nextID, last + 1 - count, count, count})
		deliveries = append(deliveries, delivery{p, fetched.Records, m.nextID})
		m.nextID += count
	})
	return deliveries
}

// ack marks, for the client's next commit, the offsets that have no unacked record before them.
func (m *member) ack(client *kgo.Client, ids []uint64) {
	if len(ids) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	touched := map[*partition]bool{}
	r := new(run)
	for _, id := range ids {
		if id-r.id >= r.count {
			next, _ := slices.BinarySearchFunc(m.runs, id+1, func(r run, id uint64) int { return cmp.Compare(r.id, id) })
			r = &m.runs[next-1]
			touched[r.partition] = true
		}
		r.partition.tracker.Ack(r.number + id - r.id)
		r.unacked--
	}
	m.runs = slices.DeleteFunc(m.runs, func(r run) bool { return r.unacked == 0 })

	for p := range touched {
		var next kgo.EpochOffset
		p.tracker.Advance(func(passed kgo.EpochOffset) { next = passed })
		if next.Offset > 0 && !p.gone.Load() {
			p.mark(client, next)
		}
	}
	select {
	case m.acked <- struct{}{}:
	default:
	}
}

// handOver waits until what was read from the partitions is acked, and commits it, before another member gets them.
func (m *member) handOver(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
	deadline := time.NewTimer(m.handover)
	defer deadline.Stop()
	for waiting := true; waiting && m.unsettled(revoked); {
		select {
		case <-m.acked:
		case <-deadline.C:
			m.log.Warn("partitions move with tuples still unacked, so their new owner repeats those", zap.Any("partitions", revoked))
			waiting = false
		case <-m.closing:
			waiting = false
		}
	}
	m.lose(ctx, client, revoked)
	select {
	case <-m.closing: // the spout has committed
	default:
		if err := client.CommitMarkedOffsets(ctx); err != nil {
			m.log.Warn("can't commit before partitions move, so their new owner repeats some records", zap.Error(err))
		}
	}
}

func (m *member) unsettled(partitions map[string][]int32) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, p := range m.partitions {
		if slices.Contains(partitions[key.topic], key.number) && !p.tracker.Settled() {
			return true
		}
	}
	return false
}

// lose ends the tenure of partitions: their late acks commit nothing.
func (m *member) lose(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, p := range m.partitions {
		if slices.Contains(lost[key.topic], key.number) {
			p.gone.Store(true)
			delete(m.partitions, key)
		}
	}
}

// close says that no more acks will come.
func (m *member) close() { close(m.closing) }
