package task

import (
	"slices"
	"sync"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/codec"
)

// Batch is some tuples on their way from one task to one task. Whoever has it passes it on or releases it, once.
type Batch interface {
	Len() int
	// Bytes estimates the memory that the tuples take. It is 0 for a batch that no task has sent.
	Bytes() int
	// At returns a pointer to a tuple.
	At(index int) any
	// Release reports that the batch is done, and recycles it.
	Release()

	// Anchors appends, each once, the tokens of the adopted batches that this one descends from.
	Anchors(tokens []uint64) []uint64
	// Adopt releases what the batch descends from, and makes it an input that the engine tracks: done is called, on any
	// goroutine, when the batch and all that was held or emitted from it have been released. It must not block.
	Adopt(token uint64, done func())
	// Copy returns the same tuples, descending from nothing.
	Copy() Batch
	// Encode appends tuples from index from on, until buf has limit bytes or more. It returns the next index, which
	// after an error is that of the tuple that can't be encoded.
	Encode(buf []byte, from, limit int) (encoded []byte, next int, err error)

	takeTuples(from Batch)
	absorb(other Batch) bool
	interleave(other Batch)
	retag(tags []uint32)
	bury(t *Task, index int, err error)
	remove(index int)
}

// Port leads to one task. An engine supplies one for each target of each edge.
type Port interface {
	// Push takes over a batch. It blocks for back pressure, but not once the run's context has ended.
	// Calls from one sending task never overlap, but may come from any goroutine.
	Push(Batch)
	// BatchSize is how many tuples a batch should have at most, given how fast the target is at present.
	BatchSize() int
	// Local reports whether the target is in the sender's worker.
	Local() bool
}

type batch[T any] struct {
	items  []T
	tags   []uint32
	origin *origin
	bytes  int // about how many its tuples take; 0 if unknown
	typ    *batchType[T]
}

// batchType makes and recycles the batches for one component.
type batchType[T any] struct {
	pool  sync.Pool
	codec func() (*codec.Codec[T], error)
}

// inputType is a batchType with its type erased.
type inputType interface {
	checkCodec() error
	single() Batch
	decode(data []byte) (Batch, error)
	revive(deadletter.Letter) (Batch, error)
	replay(to *Node, feed *Replay) (*Node, *Edge)
}

func newBatchType[T any]() *batchType[T] {
	return &batchType[T]{codec: sync.OnceValues(codec.For[T])}
}

func (t *batchType[T]) get(o *origin) *batch[T] {
	b, ok := t.pool.Get().(*batch[T])
	if !ok {
		b = &batch[T]{typ: t}
	}
	o.retain()
	b.origin = o
	return b
}

func (t *batchType[T]) copyOf(items []T, tags []uint32, o *origin) *batch[T] {
	b := t.get(o)
	b.items, b.tags = append(b.items, items...), append(b.tags, tags...)
	return b
}

// setLength adds zero tuples, which are to be filled in, until there are n.
func (b *batch[T]) setLength(n int) {
	b.items, b.tags = slices.Grow(b.items, n-len(b.items))[:n], slices.Grow(b.tags, n-len(b.tags))[:n]
}

func (b *batch[T]) Len() int { return len(b.items) }

func (b *batch[T]) Bytes() int { return b.bytes }

func (b *batch[T]) Release() {
	o := b.origin
	clear(b.items)
	b.items, b.tags, b.origin, b.bytes = b.items[:0], b.tags[:0], nil, 0
	b.typ.pool.Put(b)
	o.release()
}

// absorb takes over the tuples of a batch of the same origin, and reports whether it was one.
func (b *batch[T]) absorb(erased Batch) bool {
	other := erased.(*batch[T])
	if other.origin != b.origin {
		return false
	}
	b.items, b.tags = append(b.items, other.items...), append(b.tags, other.tags...)
	b.bytes += other.bytes
	other.Release()
	return true
}

func (b *batch[T]) setOrigin(o *origin) {
	old := b.origin
	b.origin = o
	old.release()
}

// isolate pins the tuples from index from on one by one, so that those before them can be acked meanwhile.
func (b *batch[T]) isolate(from int) {
	pins := make([]*pin, len(b.items))
	for i := from; i < len(pins); i++ {
		pins[i] = b.origin.pin(b.tags[i])
	}
	b.tags = countUp(b.tags[:0], len(pins))
	b.setOrigin(newOrigin(pins...))
}

func (b *batch[T]) Anchors(tokens []uint64) []uint64 {
	all := b.origin.appendTokens(tokens)
	added := all[len(tokens):]
	slices.Sort(added)
	return all[:len(tokens)+len(slices.Compact(added))]
}

func (b *batch[T]) Adopt(token uint64, done func()) {
	b.setOrigin(newOrigin(newPin(token, fate{done: done})))
}

func (b *batch[T]) Copy() Batch {
	copied := b.typ.copyOf(b.items, b.tags, nil)
	copied.bytes = b.bytes
	return copied
}
