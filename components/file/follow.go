package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/components/file/internal/rows"
)

const (
	pollInterval = 200 * time.Millisecond
	// quietAfter is when a file's writer counts as done for now. A rotated file's may not have noticed before that.
	quietAfter  = 5 * time.Second
	maxFollowed = 1000
	overlapSize = 256
)

var errTruncated = errors.New("the file was truncated before this row was complete")

// follower reads one open file as a coroutine, which gives way when it has read what the file held as its turn began.
type follower[T any] struct {
	decoding[T]
	file   *os.File
	resume func() (struct{}, bool)
	stop   func()
	err    error // with which it ended

	offset, limit int64
	overlap       []byte    // the bytes before offset, which tell a file that was rewritten from one that grew
	grown, listed time.Time // when it last grew, and was last seen at a path
	warned        bool      // of an unfinished row, since it last grew
}

// follow reads the pattern's files for ever. Older files have their turn first, so a rotated file's last rows precede
// its successor's first.
func (f *feed[T]) follow(ctx context.Context, files pattern) error {
	var followers []*follower[T]
	defer func() {
		for _, w := range followers {
			w.close()
		}
	}()
	for {
		inputs, err := files.list()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if len(inputs) > maxFollowed {
			return fmt.Errorf("%s matches %d files, and at most %d can be followed: move those that are done", files.path, len(inputs), maxFollowed)
		}
		for _, w := range followers {
			inputs = w.claim(inputs)
		}
		for _, in := range inputs {
			w, err := f.newFollower(ctx, in)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return f.explain(in.name, err)
			}
			followers = append(followers, w)
		}
		clear(f.positions) // they speak of the files that were there at the start

		before := f.bytesRead.Load()
		for _, w := range followers {
			if err := w.turn(); err != nil {
				return f.explain(w.name, err)
			}
		}
		followers = slices.DeleteFunc(followers, func(w *follower[T]) bool { return w.file == nil })
		wait := pollInterval
		if f.bytesRead.Load() > before {
			wait /= 20
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (f *feed[T]) newFollower(ctx context.Context, in input) (*follower[T], error) {
	file, err := os.Open(in.name)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if in.info, err = file.Stat(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w := &follower[T]{decoding: decoding[T]{feed: f, ctx: ctx, input: in, after: f.positions[in.key]}, file: file}
	w.listed = time.Now()
	w.resume, w.stop = iter.Pull(func(yield func(struct{}) bool) {
		w.err = w.run(readerFunc(func(p []byte) (int, error) { return w.read(p, yield) }))
	})
	return w, nil
}

// claim takes the follower's file out of inputs, under whatever name it now has.
func (w *follower[T]) claim(inputs []input) []input {
	w.key = ""
	return slices.DeleteFunc(inputs, func(in input) bool {
		same := os.SameFile(in.info, w.info)
		if same && w.key == "" {
			w.name, w.key, w.listed = in.name, in.key, time.Now()
		}
		return same
	})
}

// turn reads what is new. It closes a follower that is done.
func (w *follower[T]) turn() error {
	info, err := w.file.Stat()
	if err != nil {
		return err
	}
	w.limit = info.Size()
	if _, more := w.resume(); more {
		return nil
	}
	w.close()
	switch {
	case errors.Is(w.err, errTruncated):
		w.log.Info("the file was truncated or rewritten; reading it from the start", zap.String("file", w.name))
	case !errors.Is(w.err, rows.ErrEmpty):
		return w.err
	}
	return nil
}

func (w *follower[T]) read(p []byte, yield func(struct{}) bool) (int, error) {
	for w.ctx.Err() == nil {
		if w.offset < w.limit {
			n, err := w.file.ReadAt(p[:min(int64(len(p)), w.limit-w.offset)], w.offset)
			if err != nil && !errors.Is(err, io.EOF) {
				return 0, err
			}
			// Checking after the read makes sure that p continues what came before it.
			if n == 0 || w.rewritten() {
				return 0, errTruncated
			}
			w.overlap = append(w.overlap, p[max(0, n-overlapSize):n]...)
			w.overlap = w.overlap[max(0, len(w.overlap)-overlapSize):]
			w.offset, w.grown, w.warned = w.offset+int64(n), time.Now(), false
			w.bytesRead.Add(int64(n))
			return n, nil
		}
		if w.rewritten() {
			return 0, errTruncated
		}
		if time.Since(w.grown) > quietAfter && w.giveUp() {
			return 0, io.EOF
		}
		if w.flush(); !yield(struct{}{}) {
			break
		}
	}
	return 0, context.Canceled
}

// giveUp reports whether a quiet file is to be read as if it ended here: one that has left its path, and one that has
// text but no header, so that this is reported. Otherwise it says what is being held back.
func (w *follower[T]) giveUp() bool {
	if w.key == "" && time.Since(w.listed) > quietAfter || w.offset > 0 && !w.inRows {
		return true
	}
	if !w.inRows || w.warned {
		return false
	}
	w.warned = true
	if row := w.reader.Unfinished(errors.New("it lacks its line end or a closing quote")); row != nil {
		w.log.Warn("a row is held back, with all that follows it", zap.String("file", w.name), zap.Error(row))
	}
	return false
}

func (w *follower[T]) rewritten() bool {
	var now [overlapSize]byte
	n, _ := w.file.ReadAt(now[:len(w.overlap)], w.offset-int64(len(w.overlap))) // a short read differs too
	return !bytes.Equal(now[:n], w.overlap)
}

func (w *follower[T]) close() {
	if w.stop(); w.file != nil {
		w.file.Close()
		w.file = nil
	}
}
