package rows

import (
	"errors"
	"io"
	"strings"
)

var (
	errUnclosed   = errors.New("a quote opens here and is never closed: remove it, or double it and put the cell in quotes")
	errAfterQuote = errors.New("text follows the closing quote: put the whole cell in quotes, and double those within it")
)

// splitter cuts records into cells, as RFC 4180 does. A quote within an unquoted cell is an ordinary character,
// and padding around a cell is dropped.
type splitter struct {
	separator byte
	quotes    bool
	trim      bool
	most      int // cells in a record of several lines; 0 for any number
	// more gives the record's next line. If it is nil, a record has one line.
	more func() ([]byte, error)

	cells  []string
	quoted []byte // scratch
}

// split fills s.cells. After an error they are those before the one at fault.
func (s *splitter) split(line string) error {
	s.cells = s.cells[:0]
	for continued := false; ; {
		if s.quotes && line != "" && (line[0] == '"' || line[0] == ' ') {
			if rest, ok := strings.CutPrefix(strings.TrimLeft(line, " "), `"`); ok {
				cell, rest, broken, err := s.unquote(rest)
				if err != nil {
					return err
				}
				continued = continued || broken
				if rest != "" && rest[0] != s.separator {
					rest = strings.TrimLeft(rest, " ")
				}
				if rest != "" && rest[0] != s.separator {
					if broken {
						return errUnclosed
					}
					return errAfterQuote
				}
				// Giving up here keeps the time linear when every line opens a quote.
				if continued && s.most > 0 && len(s.cells) >= s.most {
					return errUnclosed
				}
				s.cells = append(s.cells, cell)
				if rest == "" {
					return nil
				}
				line = rest[1:]
				continue
			}
		}
		end := strings.IndexByte(line, s.separator)
		if end < 0 {
			s.cells = append(s.cells, s.trimmed(line))
			return nil
		}
		s.cells = append(s.cells, s.trimmed(line[:end]))
		line = line[end+1:]
	}
}

func (s *splitter) trimmed(cell string) string {
	if s.trim && cell != "" && mayBePadded(cell) {
		return strings.TrimSpace(cell)
	}
	return cell
}

// mayBePadded reports whether a cell, which is not empty, begins or ends with a byte that can belong to a space.
func mayBePadded(cell string) bool { return int8(cell[0]) <= ' ' || int8(cell[len(cell)-1]) <= ' ' }

// unquote reads a cell whose opening quote precedes line. broken says that it took more lines.
func (s *splitter) unquote(line string) (cell, rest string, broken bool, err error) {
	s.quoted = s.quoted[:0]
	for {
		end := strings.IndexByte(line, '"')
		switch {
		case end < 0 && s.more == nil:
			return "", "", false, errUnclosed
		case end < 0:
			s.quoted = append(append(s.quoted, line...), '\n')
			next, err := s.more()
			if errors.Is(err, io.EOF) {
				err = errUnclosed
			}
			if err != nil {
				return "", "", true, err
			}
			line, broken = string(next), true
		case strings.HasPrefix(line[end+1:], `"`):
			s.quoted = append(s.quoted, line[:end+1]...)
			line = line[end+2:]
		case len(s.quoted) == 0:
			return line[:end], line[end+1:], false, nil
		default:
			s.quoted = append(s.quoted, line[:end]...)
			return string(s.quoted), line[end+1:], broken, nil
		}
	}
}
