package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is one file to read, standard input, or a program's sample.
type input struct {
	name   string      // for messages, and for opening
	key    string      // the absolute path, under which a position is stored
	info   fs.FileInfo // nil unless it is a file
	sample *sample
}

// isStream reports whether the input can be read only once, and may keep its reader waiting.
func (in input) isStream() bool {
	return in.sample == nil && (in.info == nil || !in.info.Mode().IsRegular())
}

func (in input) size() int64 {
	switch {
	case in.sample != nil:
		return int64(len(in.sample.data))
	case in.isStream():
		return 0
	}
	return in.info.Size()
}

// open returns the input's bytes. Reading a stream fails once ctx ends.
func (in input) open(ctx context.Context) (io.ReadCloser, error) {
	if in.sample != nil {
		return io.NopCloser(bytes.NewReader(in.sample.data)), nil
	}
	if !in.isStream() {
		return os.Open(in.name)
	}
	// Neither opening a named pipe nor reading a terminal can be interrupted, so a goroutine is left to wait for them.
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		stream, err := os.Stdin, error(nil)
		if in.info != nil {
			if stream, err = os.Open(in.name); err == nil {
				defer stream.Close()
				defer context.AfterFunc(ctx, func() { stream.Close() })()
			}
		}
		if err == nil {
			_, err = io.Copy(writer, stream)
		}
		writer.CloseWithError(err)
	}()
	return reader, nil
}

// pattern is a path that names one file, or a glob.
type pattern struct {
	path string
	glob bool
}

// patternOf takes a path literally if it exists, so that brackets in a name need no escape.
func patternOf(path string) pattern {
	_, err := os.Lstat(path)
	return pattern{path, err != nil && strings.ContainsAny(path, "*?[")}
}

// list returns the inputs in the order of their names. As in a shell, a glob leaves hidden files out.
func (p pattern) list() ([]input, error) {
	names := []string{p.path}
	if p.glob {
		var err error
		if names, err = filepath.Glob(p.path); err != nil {
			return nil, fmt.Errorf("%s: %w", p.path, err)
		}
	}
	var inputs []input
	for _, name := range names {
		info, err := os.Stat(name)
		switch {
		case p.glob && (errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() || isHidden(name) && !isHidden(p.path)):
			continue
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
		case info.IsDir():
			return nil, fmt.Errorf("%s is a directory: name its files, as in %q", name, filepath.Join(name, "*.csv"))
		}
		key, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input{name: name, key: key, info: info})
	}
	return inputs, nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// textOf returns raw as UTF-8, unpacked if it is gzip. A byte-order mark overrides the encoding.
func textOf(raw io.Reader, named encoding.Encoding) (io.Reader, error) {
	buffered := bufio.NewReaderSize(raw, 64<<10)
	raw = buffered
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case string(magic) == "\x1f\x8b":
		raw = &gzipMembers{packed: buffered, between: true}
	case named == encoding.Nop && len(magic) > 0 && magic[0] < utf8.RuneSelf:
		return raw, nil // with no byte-order mark, the decoder would only copy the text three times
	}
	return transform.NewReader(raw, unicode.BOMOverride(named.NewDecoder())), nil
}

// gzipMembers gives out the end of one member before it waits for the next, which a multistream reader does not.
type gzipMembers struct {
	packed  *bufio.Reader
	member  gzip.Reader
	between bool
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	if g.between {
		if err = g.member.Reset(g.packed); errors.Is(err, io.EOF) {
			return 0, err
		}
		g.member.Multistream(false)
	}
	if err == nil {
		n, err = g.member.Read(p)
	}
	if g.between = errors.Is(err, io.EOF); g.between || err == nil {
		return n, nil
	}
	return n, fmt.Errorf("unpacking gzip: %w", err)
}

// readerFunc is a function as an [io.Reader].
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
