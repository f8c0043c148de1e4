//go:build peers

package peers

import (
	"context"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"golang.org/x/sync/errgroup"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
)

// A lane is a router on an in-memory Pub/Sub, whose Publish returns once the message is acked. A subscriber takes one
// message at a time, so several lanes are what puts several in flight.
type lane struct {
	*message.Router
	topics *gochannel.GoChannel
}

func watermillSweep(ctx context.Context, n int, work func(ctx context.Context, n, lanes int) error) (sweep []harness.Side) {
	for _, lanes := range []int{1, 4, 16, 64} {
		sweep = append(sweep, harness.Rate(n, func() error { return work(ctx, n, lanes) }))
	}
	return sweep
}

// runLanes publishes n payloads to the topic "source", shared out over the lanes.
func runLanes(ctx context.Context, n, lanes int, payload func(int) []byte, addHandlers func(lane)) error {
	var all errgroup.Group
	for first := range lanes {
		all.Go(func() error {
			router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
			if err != nil {
				return err
			}
			l := lane{router, gochannel.NewGoChannel(gochannel.Config{BlockPublishUntilSubscriberAck: true}, watermill.NopLogger{})}
			addHandlers(l)
			all.Go(func() error { return router.Run(ctx) })
			<-router.Running()
			for i := first; i < n && err == nil; i += lanes {
				err = l.topics.Publish("source", message.NewMessage("", payload(i)))
			}
			return errors.Join(err, router.Close())
		})
	}
	return all.Wait()
}

func watermillPipeline(ctx context.Context, n, lanes int) error {
	var counted atomic.Int64
	filter := workload.NewFilter()
	encode := func(i int) []byte {
		r := workload.NewRecord(i)
		return append(binary.LittleEndian.AppendUint64(make([]byte, 0, 8+len(r.Name)), uint64(r.ID)), r.Name...)
	}
	err := runLanes(ctx, n, lanes, encode, func(l lane) {
		l.AddHandler("filter", "source", l.topics, "kept", l.topics, func(m *message.Message) ([]*message.Message, error) {
			if filter.Keeps(workload.Record{ID: int64(binary.LittleEndian.Uint64(m.Payload)), Name: string(m.Payload[8:])}) {
				return []*message.Message{message.NewMessage("", m.Payload)}, nil
			}
			return nil, nil
		})
		l.AddConsumerHandler("count", "kept", l.topics, func(*message.Message) error {
			counted.Add(1)
			return nil
		})
	})
	return errors.Join(err, harness.Expect("records counted", counted.Load(), int64(n/2)))
}

func watermillWordCount(ctx context.Context, n, lanes int) error {
	counts := newTallies()
	err := runLanes(ctx, n, lanes, func(i int) []byte { return []byte(sentence(i)) }, func(l lane) {
		l.AddConsumerHandler("split", "source", l.topics, func(m *message.Message) error {
			for word := range strings.SplitSeq(string(m.Payload), " ") {
				if err := l.topics.Publish(strconv.Itoa(partitionOf(word)), message.NewMessage("", []byte(word))); err != nil {
					return err
				}
			}
			return nil
		})
		for p := range counts {
			l.AddConsumerHandler(strconv.Itoa(p), strconv.Itoa(p), l.topics, func(m *message.Message) error {
				counts[p].Lock()
				defer counts[p].Unlock()
				counts[p].counts[string(m.Payload)]++
				return nil
			})
		}
	})
	return errors.Join(err, counts.check(n))
}
