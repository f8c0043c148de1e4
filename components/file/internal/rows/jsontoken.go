package rows

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	errNoValue   = errors.New("this is not a value")
	errNoString  = errors.New("a key in double quotes is missing")
	errBadString = errors.New("the string is not closed, or holds a control character or an unknown escape")
	errSurrogate = errors.New(`a \u escape is half of a surrogate pair, which is not text`)
)

// jsonValue is one valid JSON value.
type jsonValue struct {
	raw  string
	text string // of a string, without quotes and escapes
}

func skipSpace(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

// cutValue takes the value at the start of s.
func cutValue(s string) (value jsonValue, rest string, err error) {
	switch {
	case s == "":
		return value, "", errNoValue
	case s[0] == '"':
		value.text, rest, err = cutString(s)
	case s[0] == '{' || s[0] == '[':
		if rest, err = skipJSON(s); err == nil && !json.Valid([]byte(s[:len(s)-len(rest)])) {
			err = errNoValue
		}
	default:
		rest, err = skipLiteral(s)
	}
	value.raw = s[:len(s)-len(rest)]
	return value, rest, err
}

// skipJSON returns what follows the string, array or object at the start of s. It checks only the strings.
func skipJSON(s string) (rest string, err error) {
	for depth := 0; s != ""; {
		switch s[0] {
		case '"':
			if _, s, err = cutString(s); err != nil {
				return "", err
			}
		case '{', '[':
			depth, s = depth+1, s[1:]
		case '}', ']':
			depth, s = depth-1, s[1:]
		default:
			s = s[1:]
		}
		if depth == 0 {
			return s, nil
		}
	}
	return "", errors.New("a bracket is not closed")
}

// skipLiteral returns what follows the number, true, false or null at the start of s.
func skipLiteral(s string) (string, error) {
	if s[0] > '9' {
		for _, word := range [...]string{"true", "false", "null"} {
			if rest, ok := strings.CutPrefix(s, word); ok {
				return rest, nil
			}
		}
	}
	s = strings.TrimPrefix(s, "-")
	rest, ok := skipDigits(s)
	ok = ok && (s[0] != '0' || len(s)-len(rest) == 1)
	if ok && strings.HasPrefix(rest, ".") {
		rest, ok = skipDigits(rest[1:])
	}
	if ok && len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		if rest = rest[1:]; rest[0] == '+' || rest[0] == '-' {
			rest = rest[1:]
		}
		rest, ok = skipDigits(rest)
	}
	if !ok {
		return "", errNoValue
	}
	return rest, nil
}

func skipDigits(s string) (rest string, found bool) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[i:], i > 0
}

// cutString takes the string at the start of s.
func cutString(s string) (text, rest string, err error) {
	if s == "" || s[0] != '"' {
		return "", "", errNoString
	}
	for i := 1; i < len(s) && s[i] >= ' '; i++ {
		switch s[i] {
		case '"':
			return s[1:i], s[i+1:], nil
		case '\\':
			return cutEscaped([]byte(s[1:i]), s[i:])
		}
	}
	return "", "", errBadString
}

// cutEscaped goes on with a string of which text has been read.
func cutEscaped(text []byte, s string) (string, string, error) {
	for s != "" && s[0] >= ' ' {
		switch {
		case s[0] == '"':
			return string(text), s[1:], nil
		case s[0] != '\\':
			text, s = append(text, s[0]), s[1:]
		case len(s) > 1 && strings.IndexByte(`"\/bfnrt`, s[1]) >= 0:
			text, s = append(text, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, s[1])]), s[2:]
		default:
			r, ok := codeUnit(s)
			if !ok {
				return "", "", errBadString
			}
			if s = s[6:]; utf16.IsSurrogate(r) {
				low, _ := codeUnit(s)
				if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
					return "", "", errSurrogate
				}
				s = s[6:]
			}
			text = utf8.AppendRune(text, r)
		}
	}
	return "", "", errBadString
}

// codeUnit reads the escape \uXXXX at the start of s.
func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
