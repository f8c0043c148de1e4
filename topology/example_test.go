package topology_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// Countdown is a spout of the numbers from its start down to 1.
type Countdown struct{ left int }

func (c *Countdown) Next(_ context.Context, out *topology.Source[int]) error {
	if c.left == 0 {
		return io.EOF
	}
	out.Emit(c.left, uint64(c.left))
	c.left--
	return nil
}

func countdown(t *topology.Topology, from int) *topology.SpoutNode[int] {
	return topology.AddSpout[*Countdown](t, "countdown", func() *Countdown { return &Countdown{from} })
}

func printAll[T any](t *topology.Topology, s topology.Stream[T]) {
	topology.AddSinkFunc(t, "print", func(_ context.Context, batch []T) error {
		for _, value := range batch {
			fmt.Println(value)
		}
		return nil
	}).From(topology.Shuffle(s))
	if err := local.Run(context.Background(), t); err != nil {
		fmt.Println(err)
	}
}

func ExampleAddBoltFunc() {
	t := topology.New("squares")
	numbers := countdown(t, 3)
	squares := topology.AddBoltFunc(t, "square", func(_ context.Context, n int, out *topology.Emitter[int]) error {
		out.Emit(n * n)
		return nil
	}).From(topology.Shuffle(numbers))
	printAll(t, squares)
	// Output:
	// 9
	// 4
	// 1
}

func ExampleSelect() {
	t := topology.New("labels")
	numbers := countdown(t, 4)
	odd := topology.Select(numbers, func(n int) (string, bool) { return fmt.Sprint("odd ", n), n%2 == 1 })
	printAll(t, odd)
	// Output:
	// odd 3
	// odd 1
}

// Sum emits the total of its inputs at each tick, and acks them only when that total is done.
type Sum struct {
	total int
	held  []topology.Held
}

func (s *Sum) Execute(_ context.Context, n int, out *topology.Emitter[int]) error {
	s.total += n
	s.held = append(s.held, out.Hold())
	return nil
}

func (s *Sum) Tick(ctx context.Context, _ time.Time, out *topology.Emitter[int]) error {
	return s.Flush(ctx, out)
}

func (s *Sum) Flush(_ context.Context, out *topology.Emitter[int]) error {
	if len(s.held) > 0 {
		out.EmitFrom(s.total, s.held...)
	}
	for _, h := range s.held {
		h.Done()
	}
	s.total, s.held = 0, nil
	return nil
}

func ExampleEmitter_Hold() {
	t := topology.New("sums")
	sums := topology.AddBolt[*Sum](t, "sum", func() *Sum { return new(Sum) }).
		TickEvery(time.Minute).From(topology.Global(countdown(t, 100)))
	printAll(t, sums)
	// Output: 5050
}

func NewRetryReport() topology.Interceptor {
	return func(ctx context.Context, call topology.Call, next func(context.Context) error) error {
		err := next(ctx)
		if call.Attempt > 1 {
			fmt.Printf("%s: attempt %d at %v: %v\n", call.Task.Component(), call.Attempt, call.Input, err)
		}
		return err
	}
}

var Reporting = di.NewModule("reporting", di.Provide(NewRetryReport, di.Member(10)))

func ExampleInterceptor() {
	t := topology.New("retries", Reporting)
	failed := false
	passed := topology.AddBoltFunc(t, "flaky", func(_ context.Context, n int, _ *topology.Emitter[int]) error {
		if n == 2 && !failed {
			failed = true
			return errors.New("just once")
		}
		return nil
	}).From(topology.Shuffle(countdown(t, 3)))
	printAll(t, passed)
	// Output: flaky: attempt 2 at 2: <nil>
}

type ScaleConfig struct{ Factor int }

type Scale struct{ config ScaleConfig }

func NewScale(config ScaleConfig) *Scale { return &Scale{config} }

func (s *Scale) Execute(_ context.Context, n int, out *topology.Emitter[int]) error {
	out.Emit(n * s.config.Factor)
	return nil
}

func ExampleBoltNode_With() {
	t := topology.New("scales")
	numbers := countdown(t, 1)
	doubled := topology.AddBolt[*Scale](t, "double", NewScale).
		With(di.Config("double", ScaleConfig{Factor: 2})).From(topology.Shuffle(numbers))
	tripled := topology.AddBolt[*Scale](t, "triple", NewScale).
		With(di.Config("triple", ScaleConfig{Factor: 3})).From(topology.Shuffle(doubled))
	printAll(t, tripled)
	// Output: 6
}
