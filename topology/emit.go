package topology

import "github.com/upspout/upspout/internal/task"

// Source is where a spout emits. It may be used only during Next, and by one goroutine at a time.
type Source[T any] task.Outlet[T]

// Emit sends a tuple, and blocks while the queues are full. The id comes back in Ack once the tuple and all that
// descends from it are done. What value points to must not be changed afterwards.
func (s *Source[T]) Emit(value T, id uint64) { (*task.Outlet[T])(s).EmitMessage(value, id) }

// Reject makes a dead letter of input that can't be decoded. The id comes back in Ack once the letter is stored.
func (s *Source[T]) Reject(input string, id uint64, err error) {
	(*task.Outlet[T])(s).Reject(input, id, err)
}

// Emitter is where a bolt emits. Emit and Hold may be used only during the call that it was passed to, and by one
// goroutine at a time.
type Emitter[T any] task.Outlet[T]

// Emit sends a tuple, and blocks while the queues are full. In Execute the tuple is anchored to the input; in Tick and
// Flush to nothing. What value points to must not be changed afterwards.
func (e *Emitter[T]) Emit(value T) { (*task.Outlet[T])(e).Emit(value) }

// Hold keeps the input of Execute from being acked until the result is settled. If that call of Execute then fails,
// the hold is given up, since the input is retried as a whole. Outside Execute it returns the zero Held.
func (e *Emitter[T]) Hold() Held { return Held{(*task.Outlet[T])(e).Hold()} }

// EmitFrom sends a tuple that is anchored to held inputs: none of them is acked before the tuple is done. Any goroutine
// may call it, for as long as one of the anchors is not settled.
func (e *Emitter[T]) EmitFrom(value T, anchors ...Held) {
	(*task.Outlet[T])(e).EmitFrom(value, len(anchors), func(i int) task.Hold { return anchors[i].hold })
}

// Held is an input that a bolt keeps open. Any goroutine may settle it, by Done or Fail, and only the first such call
// counts. The zero Held stands for no input.
type Held struct{ hold task.Hold }

// Done lets the input be acked, once all that is anchored to it is done too.
func (h Held) Done() { h.hold.Done() }

// Fail treats the input as if Execute had returned err: it is executed again, or becomes a dead letter.
func (h Held) Fail(err error) { h.hold.Fail(err) }
