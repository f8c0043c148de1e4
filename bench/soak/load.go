package soak

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/services/rules"
	"github.com/upspout/upspout/topology"
)

const rowsPerSecond = 20_000

// load is the spout: users with ever new ids, at a steady rate.
type load struct {
	start          time.Time
	emitted, acked atomic.Int64
	editor         *rules.Editor
	matcher        *rules.Matcher[repository.User]
}

func (l *load) topology() *topology.Topology {
	t := topology.New("soak", services.Module, rules.Module, deadletters.Module)
	rows := topology.AddSpout[*load](t, "load", func(editor *rules.Editor, matcher *rules.Matcher[repository.User]) *load {
		l.start, l.editor, l.matcher = time.Now(), editor, matcher
		return l
	})
	survivors := topology.AddBoltFunc(t, "flaky", flaky).Executors(4).From(topology.Shuffle(rows))
	kept := topology.AddBolt[*users.FilterBolt](t, "filter", users.NewFilterBolt).Executors(2).Tasks(4).From(topology.Fields(survivors, users.ID))
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).Executors(2).From(topology.Fields(kept, users.ID))
	return t
}

func (l *load) Next(_ context.Context, out *topology.Source[repository.User]) error {
	id := l.emitted.Add(1)
	time.Sleep(time.Duration(id)*time.Second/rowsPerSecond - time.Since(l.start))
	out.Emit(repository.User{ID: id, Name: "Oak", Email: "oak@example.com", Age: 30}, uint64(id))
	return nil
}

func (l *load) Ack(_ context.Context, ids []uint64) error {
	l.acked.Add(int64(len(ids)))
	return nil
}

// flaky fails in every way that a bolt can.
func flaky(_ context.Context, u repository.User, out *topology.Emitter[repository.User]) error {
	switch rand.IntN(5000) {
	case 0:
		return errors.New("plain")
	case 1:
		panic("panic")
	case 2:
		return topology.Transient(errors.New("transient"))
	case 3:
		return topology.Reject(errors.New("rejected"))
	case 4:
		held := out.Hold()
		time.AfterFunc(time.Second, func() { held.Fail(errors.New("failed later")) })
		return nil
	}
	out.Emit(u)
	return nil
}
