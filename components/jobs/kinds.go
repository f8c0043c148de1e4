package jobs

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/upspout/upspout/topology"
)

// Simple is a job that is one call on one node.
//
// In every kind of job, a call that fails with [topology.Transient] is repeated until it works. One that fails with
// [topology.Reject], or [Config.Attempts] times otherwise, fails the run. A call is repeated if its node dies.
type Simple interface {
	Execute(ctx context.Context) error
}

// Distributed is a job whose items are shared among all nodes.
type Distributed[T any] interface {
	// Slice returns the items. It is called again if its node stops before they are all stored, and only the last
	// result counts.
	Slice(ctx context.Context) ([]T, error)
	// Execute handles one item. If it fails for good the run fails, once the other items have been executed.
	Execute(ctx context.Context, item T) error
}

// Streaming is a job whose items are executed while more are being found. Memory does not grow with their number.
type Streaming[T any] interface {
	// Stream yields the items, and an error ends it. After an error or the loss of its node it is called again, and
	// items equal to those that the run already has are passed over, in whatever order they come.
	Stream(ctx context.Context) iter.Seq2[T, error]
	// Execute is as for [Distributed].
	Execute(ctx context.Context, item T) error
}

// MapReduce is a [Distributed] job whose items each give a result.
type MapReduce[T, R any] interface {
	Slice(ctx context.Context) ([]T, error)
	Execute(ctx context.Context, item T) (R, error)
	// Reduce gets one result for each item, in the items' order, unless an item has failed. It is called in the
	// transaction that records its success, so what it writes to the database through ctx happens exactly once.
	Reduce(ctx context.Context, results []R) error
}

// AddSimple adds a job of type J. The id names it in the database, in commands and in configuration keys.
// The constructor returns a J, or a J and an error, and is as for [topology.AddSpout].
func AddSimple[J Simple](t *topology.Topology, id string, constructor any, config Config) {
	add(t, definition{Config: config, id: id, kind: KindSimple}, constructor, func(job J) work {
		return work{
			slice:   func(_ context.Context, yield func([]byte) error) error { return yield([]byte("null")) },
			execute: func(ctx context.Context, _ []byte) ([]byte, error) { return nil, job.Execute(ctx) },
		}
	})
}

// AddDistributed is [AddSimple] for a [Distributed] job.
func AddDistributed[J Distributed[T], T any](t *topology.Topology, id string, constructor any, config Config) {
	add(t, definition{Config: config, id: id, kind: KindDistributed, unfit: checkStorable[T]()}, constructor, func(job J) work {
		return work{slice: listing(job.Slice), execute: executing(job.Execute)}
	})
}

// AddStreaming is [AddSimple] for a [Streaming] job.
func AddStreaming[J Streaming[T], T any](t *topology.Topology, id string, constructor any, config Config) {
	add(t, definition{Config: config, id: id, kind: KindStreaming, unfit: checkStorable[T]()}, constructor, func(job J) work {
		return work{slice: streaming(job.Stream), execute: executing(job.Execute)}
	})
}

// AddMapReduce is [AddSimple] for a [MapReduce] job.
func AddMapReduce[J MapReduce[T, R], T, R any](t *topology.Topology, id string, constructor any, config Config) {
	unfit := errors.Join(checkStorable[T](), checkStorable[R]())
	add(t, definition{Config: config, id: id, kind: KindMapReduce, unfit: unfit}, constructor, func(job J) work {
		return work{slice: listing(job.Slice), execute: mapping(job.Execute), reduce: reducing(job.Reduce)}
	})
}

// work is an instance of a job, with its items and results as JSON.
type work struct {
	slice   sliceFunc
	execute executeFunc
	reduce  reduceFunc
}

type (
	sliceFunc   func(ctx context.Context, yield func(item []byte) error) error
	executeFunc func(ctx context.Context, item []byte) (result []byte, err error)
	reduceFunc  func(ctx context.Context, results [][]byte) error
)

func listing[T any](list func(context.Context) ([]T, error)) sliceFunc {
	return func(ctx context.Context, yield func([]byte) error) error {
		items, err := list(ctx)
		for i := 0; err == nil && i < len(items); i++ {
			err = yieldItem(&items[i], yield)
		}
		return err
	}
}

func streaming[T any](stream func(context.Context) iter.Seq2[T, error]) sliceFunc {
	return func(ctx context.Context, yield func([]byte) error) error {
		for item, err := range stream(ctx) {
			if err == nil {
				err = yieldItem(&item, yield)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func yieldItem[T any](item *T, yield func([]byte) error) error {
	data, err := encode(item)
	if err != nil {
		return fmt.Errorf("an item can't be stored: %w", err)
	}
	return yield(data)
}

func executing[T any](execute func(context.Context, T) error) executeFunc {
	return func(ctx context.Context, data []byte) ([]byte, error) {
		var item T
		if err := decode(data, &item); err != nil {
			return nil, err
		}
		return nil, execute(ctx, item)
	}
}

func mapping[T, R any](execute func(context.Context, T) (R, error)) executeFunc {
	return func(ctx context.Context, data []byte) ([]byte, error) {
		var item T
		if err := decode(data, &item); err != nil {
			return nil, err
		}
		result, err := execute(ctx, item)
		if err != nil {
			return nil, err
		}
		if data, err = encode(&result); err != nil {
			return nil, fmt.Errorf("the result can't be stored: %w", err)
		}
		return data, nil
	}
}

func reducing[R any](reduce func(context.Context, []R) error) reduceFunc {
	return func(ctx context.Context, stored [][]byte) error {
		results := make([]R, len(stored))
		for i, data := range stored {
			if err := decode(data, &results[i]); err != nil {
				return err
			}
		}
		return reduce(ctx, results)
	}
}
