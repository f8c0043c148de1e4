package topology

import (
	"context"

	"github.com/upspout/upspout/fault"
)

// Spout is a source of tuples. Each of its tasks has a goroutine of its own.
//
// A spout may also have any of these methods:
//
//	Open(ctx context.Context, task *Task) error // before the first Next
//	Ack(ctx context.Context, ids []uint64) error // each id once, in any order; may run while Next does; don't keep ids
//	Progress() (done, total int64)               // may run at any time; total is 0 if unknown
//	Close(ctx context.Context) error             // after the last Next and Ack, if Open succeeded
type Spout[T any] interface {
	// Next emits any number of tuples, and should block while there are none. It returns io.EOF itself, unwrapped, at
	// the end of a finite source. Its context is cancelled when the topology stops or is deactivated; after the
	// latter, Next may be called again.
	//
	// A [Transient] error is retried for ever, and one from [Reject] becomes a dead letter. Any other ends the run
	// once it has happened engine.attempts times in a row.
	Next(ctx context.Context, out *Source[T]) error
}

// Bolt turns each tuple into any number of others. Its methods are never called concurrently, and their contexts stay
// live until a stop has taken too long.
//
// A bolt may also have any of these methods:
//
//	Prepare(ctx context.Context, task *Task) error                    // before the first Execute
//	Tick(ctx context.Context, now time.Time, out *Emitter[Out]) error // see [BoltNode.TickEvery]
//	Flush(ctx context.Context, out *Emitter[Out]) error               // once its input has ended
//	Close(ctx context.Context) error                                  // last, if Prepare succeeded
type Bolt[In, Out any] interface {
	// Execute handles one tuple. If it fails it may be called again, and what it has emitted stays emitted.
	// Other subscribers may share what in points to, so it must not be changed.
	Execute(ctx context.Context, in In, out *Emitter[Out]) error
}

// Sink takes tuples a batch at a time. It may have Prepare and Close, as a [Bolt] may.
type Sink[In any] interface {
	// Write must be atomic or idempotent: a batch that fails is written again, and split until the bad tuples stand
	// alone. Write neither keeps nor changes batch.
	Write(ctx context.Context, batch []In) error
}

// Reject marks err as meaning that this tuple will never succeed. It becomes a dead letter at once.
func Reject(err error) error { return fault.Reject(err) }

// Transient marks err as meaning that the outside world is down and the tuple is fine. It is retried until it works.
func Transient(err error) error { return fault.Transient(err) }
