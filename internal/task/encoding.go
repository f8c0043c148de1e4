package task

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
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

// Decode makes a batch for n, descending from nothing, out of what [Batch.Encode] appended.
func (n *Node) Decode(data []byte) (Batch, error) { return n.input.decode(data) }

// Recode returns a batch for n that has been through the codec, in place of b.
func (n *Node) Recode(b Batch) (Batch, error) {
	data, _, err := b.Encode(nil, 0, math.MaxInt)
	if err != nil {
		return nil, err
	}
	decoded, err := n.Decode(data)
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
	b.items, b.tags = append(b.items, make([]T, n)...), append(b.tags, make([]uint32, n)...)
	if _, err := c.DecodeAll(data, b.items); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *batch[T]) takeTuples(from Batch) {
	copy(b.items, from.(*batch[T]).items)
	from.Release()
}
