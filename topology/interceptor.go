package topology

import (
	"context"
	"slices"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
)

// Interceptor runs around each Execute, for such things as tracing and transactions. It calls next once, or not at
// all, and what it returns counts as the bolt's result. All tasks share it, so it must be safe for concurrent use.
//
// A module provides one as a group member, and the lowest rank is outermost:
//
//	di.Provide(NewTracing, di.Member(10))
//
// One may be provided without a rank, and is then innermost.
type Interceptor func(ctx context.Context, call Call, next func(context.Context) error) error

// Call is one call of Execute.
type Call struct {
	Task    *Task
	Attempt int // from 1
	Input   any
}

type interceptors struct{ chain []Interceptor }

var interceptorModule = di.NewModule("upspout.interceptors",
	di.Service("upspout.interceptors", newInterceptors),
)

func newInterceptors(ranked di.Group[Interceptor], unranked di.Optional[Interceptor]) *interceptors {
	if innermost, ok := unranked.Get(); ok {
		return &interceptors{append(slices.Clip(ranked), innermost)}
	}
	return &interceptors{ranked}
}

// intercept returns the bolt itself where there are no interceptors, so that they then cost nothing.
func intercept[In, Out any](t *task.Task, bolt task.Executer[In, Emitter[Out]]) (task.Executer[In, Emitter[Out]], error) {
	all, err := di.Resolve[*interceptors](t.Scope())
	if err != nil || len(all.chain) == 0 {
		return bolt, err
	}
	public := t.Facade().(*Task)
	return BoltFunc[In, Out](func(ctx context.Context, in In, out *Emitter[Out]) error {
		call := Call{Task: public, Attempt: t.Attempt(), Input: in}
		next := func(ctx context.Context) error { return bolt.Execute(ctx, in, out) }
		for _, interceptor := range slices.Backward(all.chain) {
			inner := next
			next = func(ctx context.Context) error { return interceptor(ctx, call, inner) }
		}
		return next(ctx)
	}), nil
}
