package rows

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// field is a part of a row's struct that a column or a JSON key can fill.
type field struct {
	name     string        // for messages, and for headers that are written
	aliases  []string      // folded, the one that counts most first
	optional bool          // may be missing or empty
	value    reflect.Value // in the row that the fields were listed from
	path     []int         // to it in any row, for FieldByIndex
	offset   uintptr       // of it in any row

	// The commonest types are also set without reflection. At most one of these is not nil.
	text  *string
	int   *int
	int64 *int64
}

// fieldsOf lists the fields of a struct, with those of embedded structs in their place.
// The tags are in the order in which they count.
func fieldsOf(row reflect.Value, tags ...string) ([]*field, error) {
	fields, err := collectFields(row, tags)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("%v has no exported field", row.Type())
	}
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.aliases[0]] {
			return nil, fmt.Errorf("%v has two fields named %q, case and punctuation aside: rename one with a %s tag", row.Type(), f.name, tags[0])
		}
		seen[f.aliases[0]] = true
	}
	// A lesser name never takes the column of another field.
	for _, f := range fields {
		lesser := slices.DeleteFunc(f.aliases[1:], func(alias string) bool {
			taken := seen[alias]
			seen[alias] = true
			return taken
		})
		f.aliases = f.aliases[:1+len(lesser)]
	}
	return fields, nil
}

func collectFields(row reflect.Value, tags []string) ([]*field, error) {
	var fields []*field
	for declared, value := range row.Fields() {
		names, optional := namesOf(declared, tags)
		embedded := declared.Anonymous && len(names) == 1 && !isScalar(declared.Type)
		switch {
		case names[0] == "-":
		case embedded && value.Kind() == reflect.Struct:
			inner, err := collectFields(value, tags)
			if err != nil {
				return nil, err
			}
			for _, f := range inner {
				f.path, f.offset = slices.Concat(declared.Index, f.path), declared.Offset+f.offset
			}
			fields = append(fields, inner...)
		case !declared.IsExported():
		case embedded && value.Kind() == reflect.Pointer:
			return nil, fmt.Errorf("%v embeds the pointer %v: embed the struct itself", row.Type(), declared.Type)
		case value.Kind() == reflect.Chan || value.Kind() == reflect.Func:
			return nil, fmt.Errorf("the field %v.%s can't be text: tag it `%s:\"-\"`", row.Type(), declared.Name, tags[0])
		default:
			f := &field{name: names[0], optional: optional || isNullable(declared.Type), value: value}
			f.path, f.offset = declared.Index, declared.Offset
			switch pointer := value.Addr().Interface().(type) {
			case *string:
				f.text = pointer
			case *int:
				f.int = pointer
			case *int64:
				f.int64 = pointer
			}
			for _, name := range names {
				if name != "-" {
					f.aliases = append(f.aliases, fold(name))
				}
			}
			fields = append(fields, f)
		}
	}
	return fields, nil
}

// namesOf returns the names in a field's tags, and last its own.
func namesOf(declared reflect.StructField, tags []string) (names []string, optional bool) {
	for _, tag := range tags {
		parts := strings.Split(declared.Tag.Get(tag), ",")
		if parts[0] != "" {
			names = append(names, parts[0])
		}
		for _, option := range parts[1:] {
			optional = optional || slices.Contains([]string{"optional", "omitempty", "omitzero", "readonly"}, option)
		}
	}
	return append(names, declared.Name), optional
}

// fold drops what people vary in a column's name: case, spaces, underscores and hyphens.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '\uFEFF' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

func isNullable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return true
	default:
		return isSQLNull(t)
	}
}

// isSQLNull reports whether t is sql.Null or one of its kin: a value, then a Valid flag.
func isSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}
