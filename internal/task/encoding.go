package task

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/upspout/upspout/internal/codec"
)

// CheckCodec reports why the tuples that n receives can't cross between workers, if they can't.
func (n *Node) CheckCodec() error {
	if n.input == nil {
		return nil
	}
	if err := n.input.checkCodec(); err != nil {
		return fmt.Errorf("%s (%s) takes tuples that can't be sent between workers: %w", n.Component.Label, n.Component.Site, err)
	}
	return nil
}

// DeliverEncoded is like [Batch.Adopt] and [Task.Deliver] for what [Batch.Encode] appended. A tuple that its own
// unmarshal method refuses becomes a dead letter.
func (t *Task) DeliverEncoded(data []byte, token uint64, done func()) error {
	b, err := t.node.input.decode(data)
	refusals, refused := errors.AsType[codec.Refusals](err)
	if err != nil && !refused {
		return fmt.Errorf("%s: %w", t, err)
	}
	b.Adopt(token, done)
	if !refused {
		t.Deliver(b)
		return nil
	}
	t.Do(func() { // since a dead letter may have to wait
		for _, refusal := range slices.Backward(refusals) {
			b.bury(t, refusal.Index, refusal.Err)
			b.remove(refusal.Index)
		}
		if t.counts.received.Add(int64(b.Len() + len(refusals))); b.Len() > 0 {
			t.runner.(consumer).process(b)
		} else {
			b.Release()
		}
	})
	return nil
}

// Unsendable makes a dead letter of the tuple at index, which t has emitted and [Batch.Encode] has refused.
func (t *Task) Unsendable(b Batch, index int, err error) {
	b.bury(t, index, fmt.Errorf("sending to another worker: %w", err))
}

func (b *batch[T]) bury(t *Task, index int, err error) {
	t.bury(unreplayable(b.items[index]), b.origin.pin(b.tags[index]), err, 1)
}

func (b *batch[T]) remove(index int) {
	b.items, b.tags = slices.Delete(b.items, index, index+1), slices.Delete(b.tags, index, index+1)
}

// Recode returns a batch for n that has been through the codec, in place of b.
func (n *Node) Recode(b Batch) (Batch, error) {
	data, _, err := b.Encode(nil, 0, math.MaxInt)
	if err != nil {
		return nil, err
	}
	decoded, err := n.input.decode(data)
	if err != nil {
		return nil, err
	}
	b.takeTuples(decoded)
	return b, nil
}

func (t *batchType[T]) checkCodec() error {
	_, err := t.codec()
	return err
}

// countBytes is the size of the tuple count with which an encoded batch begins.
const countBytes = 4

func (b *batch[T]) Encode(buf []byte, from, limit int) ([]byte, int, error) {
	c, err := b.typ.codec()
	if err != nil {
		return buf, from, err
	}
	start := len(buf)
	buf, n, err := c.AppendAll(append(buf, make([]byte, countBytes)...), b.items[from:], limit)
	binary.LittleEndian.PutUint32(buf[start:], uint32(n))
	return buf, from + n, err
}

func (t *batchType[T]) decode(data []byte) (Batch, error) {
	c, err := t.codec()
	if err != nil {
		return nil, err
	}
	if len(data) < countBytes || binary.LittleEndian.Uint32(data) > maxStaged {
		return nil, errors.New("not a batch of tuples")
	}
	n, data := int(binary.LittleEndian.Uint32(data)), data[countBytes:]
	b := t.get(nil)
	b.setLength(n)
	_, err = c.DecodeAll(data, b.items)
	return b, err
}

func (b *batch[T]) takeTuples(from Batch) {
	copy(b.items, from.(*batch[T]).items)
	from.Release()
}
