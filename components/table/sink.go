package table

import (
	"context"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

// SinkConfig is the keys under a table sink's name.
type SinkConfig struct {
	Table string `help:"TABLE or SCHEMA.TABLE" validate:"required"`
}

// AddSink adds a sink that upserts its tuples into a table, by [repository.Repository.SaveAll].
// A tuple that comes twice does no harm.
func AddSink[T any](t *topology.Topology, name, table string) *topology.SinkNode[T] {
	return addSink(t, name, table, (*repository.Repository[T]).SaveAll)
}

// AddInsertSink adds a sink that appends its tuples to a table, by [repository.Repository.InsertAll].
// A tuple that comes twice after a fault is stored twice, or becomes a dead letter if a key forbids that.
func AddInsertSink[T any](t *topology.Topology, name, table string) *topology.SinkNode[T] {
	return addSink(t, name, table, (*repository.Repository[T]).InsertAll)
}

func addSink[T any](
	t *topology.Topology, name, table string, write func(*repository.Repository[T], context.Context, []T) error,
) *topology.SinkNode[T] {
	construct := func(config SinkConfig, db *repository.DB) (*sink[T], error) {
		rows, err := repository.New[T](db, config.Table)
		return &sink[T]{rows, write}, err
	}
	return topology.AddSink[*sink[T]](t, name, construct).With(di.Import(repository.Module), di.Config(name, SinkConfig{table}))
}

type sink[T any] struct {
	rows  *repository.Repository[T]
	write func(*repository.Repository[T], context.Context, []T) error
}

// Prepare writes no rows, which fails if the entity can't be written this way at all.
func (s *sink[T]) Prepare(ctx context.Context, _ *topology.Task) error { return s.Write(ctx, nil) }

func (s *sink[T]) Write(ctx context.Context, batch []T) error { return s.write(s.rows, ctx, batch) }
