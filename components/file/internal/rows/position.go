package rows

import (
	"errors"
	"io"

	"github.com/zeebo/xxh3"
)

// Position is the end of a record in a text, with a fingerprint of all that precedes it.
type Position struct {
	Offset int64  // in bytes of UTF-8 text
	Hash   uint64 // XXH3-64 of those bytes
}

// ErrChanged says that a text no longer begins with what a [Position] was taken from.
var ErrChanged = errors.New("the part that was already read has changed")

// Verify reads text up to the position, and returns [ErrChanged] if the position is not from this text.
func (p Position) Verify(text io.Reader) error {
	_, err := io.CopyN(io.Discard, p.verifying(text), p.Offset)
	return err
}

// verifying passes text on, but gives out nothing from the position onwards unless all before it is unchanged.
func (p Position) verifying(text io.Reader) io.Reader {
	if p.Offset == 0 {
		return text
	}
	return &verifier{text: text, left: p.Offset, want: p.Hash, hash: xxh3.New()}
}

type verifier struct {
	text io.Reader
	left int64
	want uint64
	hash *xxh3.Hasher
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.text.Read(p)
	if v.left == 0 {
		return n, err
	}
	known := min(int64(n), v.left)
	_, _ = v.hash.Write(p[:known]) // never fails
	v.left -= known
	if v.left == 0 && v.hash.Sum64() != v.want || v.left > 0 && errors.Is(err, io.EOF) {
		return 0, ErrChanged
	}
	return n, err
}
