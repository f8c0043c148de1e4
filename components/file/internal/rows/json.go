package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// object decodes a JSON object a line into a struct. It walks the object's own keys, so that they match fields as columns
// do and scalars are read as cells are, and leaves what is nested to encoding/json.
type object struct {
	members []*member
	byAlias map[string]alias
	recent  []recentKey // the keys of the last line, which the next one most likely repeats
}

type member struct {
	*field
	scalar  bool
	textual bool   // a string, for which "" is a value
	bare    setter // for a number, true or false
	quoted  setter
	filled  int // 1 + the rank of the alias that filled it in this line, or 0
}

type alias struct {
	*member
	rank int
}

type recentKey struct {
	key string
	alias
}

// recentKeys bounds what is remembered of a line.
const recentKeys = 256

func (r *Reader) jsonDecoder() (func(bool) error, error) {
	t := r.target.Type()
	decode := func(line string) error {
		if _, err := skipJSON(line); errors.Is(err, errSurrogate) {
			return err
		}
		if line == "null" {
			return errors.New("the line is null")
		}
		return setJSON(r.target, line)
	}
	isObject := t.Kind() == reflect.Struct && !isScalar(t) && !implements[json.Unmarshaler](t)
	if isObject {
		o, err := newObject(r.target, r.opts)
		if err != nil {
			return nil, err
		}
		decode = o.decode
	}
	first := true
	return func(bool) error {
		line := strings.TrimSpace(r.keep(r.start, r.end))
		if line == "" {
			return errNoRow
		}
		if first && isObject && (line == "{" || line[0] == '[' && (len(line) == 1 || line[1] == '{')) {
			return errors.New("the file is one JSON array or an indented object, not one object a line: convert it, as with `jq -c '.[]'`")
		}
		first = false
		if err := decode(line); err != nil {
			return r.bad(err)
		}
		return nil
	}, nil
}

func newObject(target reflect.Value, opts Options) (*object, error) {
	fields, err := fieldsOf(target, "json", "csv", "db")
	if err != nil {
		return nil, err
	}
	o := &object{byAlias: map[string]alias{}}
	inText, inJSON := &spelling{Options: &opts}, &spelling{Options: &Options{Prefix: opts.Prefix, Decimal: "point"}}
	for _, f := range fields {
		t, inner := f.value.Type(), innermost(f.value.Type())
		m := &member{field: f, textual: inner.Kind() == reflect.String, bare: inJSON.setterFor(t), quoted: inText.setterFor(t)}
		m.scalar = isScalar(t) && (inner == timeType || !implements[json.Unmarshaler](inner))
		if inner == durationType {
			m.bare = setJSON // nanoseconds, as encoding/json writes them
		}
		o.members = append(o.members, m)
		for rank, name := range f.aliases {
			o.byAlias[name] = alias{m, rank}
		}
	}
	return o, nil
}

func (o *object) decode(line string) error {
	for _, m := range o.members {
		m.filled = 0
	}
	if line[0] != '{' {
		return errors.New("the line is not a JSON object")
	}
	rest := skipSpace(line[1:])
	for n := 0; n > 0 || !strings.HasPrefix(rest, "}"); n++ {
		key, after, err := cutString(rest)
		if err != nil {
			return syntaxError(line, rest, err)
		}
		if rest = skipSpace(after); !strings.HasPrefix(rest, ":") {
			return syntaxError(line, rest, errors.New("a colon is missing"))
		}
		rest = skipSpace(rest[1:])
		value, after, err := cutValue(rest)
		if err != nil {
			return syntaxError(line, rest, err)
		}
		if err := o.lookUp(n, key).store(value); err != nil {
			return &cellError{"key " + quote(key), err}
		}
		if rest = skipSpace(after); strings.HasPrefix(rest, "}") {
			break
		}
		if !strings.HasPrefix(rest, ",") {
			return syntaxError(line, rest, errors.New("a comma or the closing brace is missing"))
		}
		rest = skipSpace(rest[1:])
	}
	if rest != "}" {
		return syntaxError(line, rest[1:], errors.New("text follows the object"))
	}
	for _, m := range o.members {
		if m.filled == 0 && !m.optional {
			return fmt.Errorf("the key %q is missing: if it may be, make the field a pointer, or tag it omitempty", m.name)
		}
	}
	return nil
}

// lookUp returns the field for a line's nth key. Its member is nil if there is none.
func (o *object) lookUp(n int, key string) alias {
	if n < len(o.recent) && o.recent[n].key == key {
		return o.recent[n].alias
	}
	found := o.byAlias[fold(key)]
	if n < len(o.recent) {
		o.recent[n] = recentKey{strings.Clone(key), found}
	} else if n < recentKeys {
		o.recent = append(o.recent, recentKey{strings.Clone(key), found})
	}
	return found
}

func (a alias) store(value jsonValue) error {
	switch {
	case a.member == nil, a.filled != 0 && a.filled <= a.rank:
		return nil
	case a.filled == a.rank+1:
		return errors.New("the key appears twice")
	case a.filled != 0:
		a.value.SetZero()
	}
	a.filled = a.rank + 1
	switch first := value.raw[0]; {
	case first == '"' && a.text != nil:
		*a.text = value.text
		return nil
	case a.setDigits(value.raw):
		return nil
	case first == 'n':
		return a.set(a.value, nil, "")
	case !a.scalar:
		return setJSON(a.value, value.raw)
	case first == '{' || first == '[':
		return setJSON(a.value, value.raw) // an sql.Null as encoding/json writes it, or an error that names both types
	case first != '"':
		return a.bare(a.value, value.raw)
	case a.textual:
		return a.quoted(a.value, value.text)
	}
	return a.set(a.value, a.quoted, value.text)
}

func syntaxError(line, rest string, err error) error {
	return &cellError{fmt.Sprintf("column %d", len(line)-len(rest)+1), fmt.Errorf("invalid JSON: %w", err)}
}

// setDigits stores plain digits in an int or an int64, and reports false for all else.
func (f *field) setDigits(text string) bool {
	const alwaysFit = 18
	if f.int == nil && f.int64 == nil || text == "" || len(text) > alwaysFit {
		return false
	}
	var n int64
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
		n = n*10 + int64(text[i]-'0')
	}
	if f.int64 != nil {
		*f.int64 = n
		return true
	}
	*f.int = int(n)
	return int64(*f.int) == n
}
