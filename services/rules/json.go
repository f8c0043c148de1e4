package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

var javaMagic = []byte{0xAC, 0xED}

// ignored holds the fields of ShenYu and Soul that are read and then dropped.
var ignored = []string{"pluginJar", "beforeConditionList", "beforeConditionDataList", "loged", "logged"}

// decodeJSON reads an object into target. A number or a boolean may stand for text. An unknown field is an error if
// strict is set or it looks like a slip, since a rule that loses its conditions matches everything. Otherwise it is
// taken to come from a later ShenYu.
func decodeJSON[T any](data []byte, target *T, strict bool) error {
	switch {
	case bytes.HasPrefix(data, javaMagic):
		return errors.New("holds a serialized Java object, as Soul and ShenYu up to 2.4 write them: " +
			"write the tree with ShenYu 2.5 or later, or with `rules refresh`")
	case !utf8.Valid(data):
		return errors.New("is not UTF-8 text")
	case !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return errors.New("is not a JSON object")
	}
	if decodeExact(data, target) == nil {
		return nil
	}
	var loose any
	if err := decodeExact(data, &loose); err != nil {
		return fmt.Errorf("is not valid JSON: %w", err)
	}
	loose, err := conform(loose, reflect.TypeFor[T](), strict)
	if err != nil {
		return err
	}
	*target = *new(T)
	err = decodeExact(encodeJSON(loose), target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("has a JSON %s in %s, which takes %s", wrong.Value, wrong.Field, describe(wrong.Type))
	}
	return err
}

func decodeExact(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
		}
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the object")
	}
	return nil
}

// conform reshapes a decoded JSON value, so that it decodes exactly into type t.
func conform(value any, t reflect.Type, strict bool) (_ any, err error) {
	switch v := value.(type) {
	case json.Number, bool:
		if t.Kind() == reflect.String {
			return fmt.Sprint(v), nil
		}
	case []any:
		for i := 0; t.Kind() == reflect.Slice && i < len(v) && err == nil; i++ {
			v[i], err = conform(v[i], t.Elem(), strict)
		}
	case map[string]any:
		if t.Kind() == reflect.Struct {
			err = conformObject(v, t, strict)
		}
	}
	return value, err
}

func conformObject(object map[string]any, t reflect.Type, strict bool) (err error) {
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) }); i >= 0 {
			if object[key], err = conform(object[key], t.Field(i).Type, strict); err != nil {
				return err
			}
			continue
		}
		delete(object, key)
		if slices.Contains(ignored, key) {
			continue
		}
		if meant := slip(key, names); meant != "" {
			return fmt.Errorf("has the unknown field %q: did you mean %q?", clip(key), meant)
		}
		if strict {
			return fmt.Errorf("has the unknown field %q: use %s", clip(key), strings.Join(names, ", "))
		}
	}
	return nil
}

// slip returns the name that key is probably a misspelling of.
func slip(key string, names []string) string {
	key = strings.ToLower(clip(key))
	for _, name := range names {
		bothConditions := strings.HasPrefix(key, "condition") && strings.HasPrefix(name, "condition")
		if bothConditions || levenshtein.ComputeDistance(key, strings.ToLower(name)) <= min(2, len(name)/3) {
			return name
		}
	}
	return ""
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

// clip shortens text that goes into a message.
func clip(text string) string {
	const limit = 80
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// encodeJSON leaves operators such as ">" readable in zkCli. It is given only values that always encode.
func encodeJSON(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
