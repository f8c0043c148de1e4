package rows

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	readSize    = 64 << 10
	blockSize   = 1 << 10 // see keep
	excerptSize = 1 << 10 // of a record that is over the limit
)

var errTooLong = errors.New("record too long")

// scanner cuts text into records of one or more lines, which end in LF, CRLF or CR. Offsets count from the text's start.
type scanner struct {
	cursor
	text  io.Reader
	err   error // from text, held back until buf is used up
	limit int64

	buf  []byte
	base int64 // the offset of buf[0]

	block     string // a copy of some text
	blockBase int64

	start     int64 // of the current record
	firstLine int   // of the current record
	overlong  bool  // the rest of the current line is to be dropped

	done   int64        // the end of the last finished record; buf keeps all that follows
	hash   *xxh3.Hasher // of the text before hashed; nil if nobody asks for positions
	hashed int64
}

// cursor is the state that taking back a line restores.
type cursor struct {
	end    int64 // of the last line, without its terminator
	next   int64 // the first byte after that terminator
	lf, cr int64 // no such byte lies between next and here
	line   int
}

// record starts a record and returns its first line, which is valid until the next call.
// With errTooLong it returns an excerpt.
func (s *scanner) record() ([]byte, error) {
	s.finish()
	for s.overlong {
		s.end = s.terminator()
		s.next = s.end
		s.finish()
		switch {
		case s.end < s.size():
			s.next++
			s.overlong = false
		case s.err != nil:
			return nil, s.err
		default:
			s.fill()
		}
	}
	s.firstLine = s.line + 1
	line, err := s.scan(true)
	if err != nil && errors.Is(err, errTooLong) {
		s.end = s.start + s.limit
		s.next, s.overlong = s.end, true
		s.line++
		return s.slice(s.start, s.start+min(s.limit, excerptSize)), err
	}
	return line, err
}

// more adds a line to the current record and returns it.
func (s *scanner) more() ([]byte, error) { return s.scan(false) }

func (s *scanner) scan(first bool) ([]byte, error) {
	for {
		s.skipLF()
		if first {
			s.start = s.next
		}
		end := s.terminator()
		switch {
		case end-s.start > s.limit:
			return nil, errTooLong
		case end < s.size(), s.next < end && errors.Is(s.err, io.EOF):
			line := s.slice(s.next, end)
			s.end, s.next = end, min(end+1, s.size())
			s.line++
			return line, nil
		case s.err != nil:
			return nil, s.err
		}
		s.fill()
	}
}

// skipLF passes the second half of a CRLF, which may have arrived after its line was taken.
func (s *scanner) skipLF() {
	if i := s.next - s.base; i > 0 && i < int64(len(s.buf)) && s.buf[i] == '\n' && s.buf[i-1] == '\r' {
		s.next++
	}
}

// terminator returns the offset of the next CR or LF, or that of the buffer's end.
func (s *scanner) terminator() int64 {
	s.lf, s.cr = s.find(s.lf, '\n'), s.find(s.cr, '\r')
	return min(s.lf, s.cr)
}

func (s *scanner) find(from int64, c byte) int64 {
	from = max(from, s.next)
	rest := s.buf[from-s.base:]
	if len(rest) == 0 || rest[0] == c {
		return from
	}
	if i := bytes.IndexByte(rest, c); i >= 0 {
		return from + int64(i)
	}
	return s.size()
}

func (s *scanner) fill() {
	if cap(s.buf)-len(s.buf) < readSize/4 {
		s.hashDone()
		s.buf = s.buf[:copy(s.buf, s.buf[s.done-s.base:])]
		s.buf, s.base = slices.Grow(s.buf, readSize/2), s.done
	}
	n, err := s.text.Read(s.buf[len(s.buf):cap(s.buf)])
	s.buf, s.err = s.buf[:len(s.buf)+n], err
}

func (s *scanner) finish()                     { s.done = s.end }
func (s *scanner) size() int64                 { return s.base + int64(len(s.buf)) }
func (s *scanner) slice(from, to int64) []byte { return s.buf[from-s.base : to-s.base] }

// keep returns text as a string. Neighbours share one allocation, small enough that a cell which outlives its row
// holds little memory.
func (s *scanner) keep(from, to int64) string {
	if from < s.blockBase || to > s.blockBase+int64(len(s.block)) {
		s.block, s.blockBase = string(s.slice(from, max(to, min(from+blockSize, s.size())))), from
	}
	return s.block[from-s.blockBase : to-s.blockBase]
}

// raw returns the current record as it stands in the text.
func (s *scanner) raw() []byte { return s.slice(s.start, s.end) }

func (s *scanner) hashDone() {
	if s.hash != nil {
		_, _ = s.hash.Write(s.slice(s.hashed, s.done)) // never fails
		s.hashed = s.done
	}
}
