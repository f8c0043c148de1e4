package generate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
)

// field is a field of an entity, and its column.
type field struct {
	Name, Column string
	Param        string // its name as a parameter
	Key, Null    bool
	Pointer      bool
	columnType
}

type columnType struct {
	Go     string // as Go spells it, or as [gofile.Scope.Use] takes it
	SQL    map[string]string
	Sample string
}

// Imported reports whether the Go type is another package's.
func (c columnType) Imported() bool { return strings.Contains(c.Go, ".") }

func columnTypeOf(typed string) (columnType, bool) {
	of := func(goType, postgres, sqlite, sample string) (columnType, bool) {
		return columnType{goType, map[string]string{"postgres": postgres, "sqlite": sqlite}, sample}, true
	}
	switch typed {
	case "string", "text":
		return of("string", "text", "TEXT", `"example"`)
	case "int", "int64":
		return of(typed, "bigint", "INTEGER", "1")
	case "int32":
		return of(typed, "integer", "INTEGER", "1")
	case "float", "float64":
		return of("float64", "double precision", "REAL", "1.5")
	case "bool":
		return of(typed, "boolean", "BOOLEAN", "true")
	case "time", "time.Time":
		return of("time.Time", "timestamptz", "TIMESTAMP", "")
	case "bytes", "[]byte":
		return of("[]byte", "bytea", "BLOB", `[]byte("example")`)
	case "json", "json.RawMessage":
		return of("encoding/json.RawMessage", "jsonb", "TEXT", "[]byte(`[1]`)")
	}
	return columnType{}, false
}

// parseFields reads items such as "placed-at:time", "note:*string" and "sku:string:key".
func parseFields(items []string) ([]field, error) {
	if len(items) == 0 {
		return nil, errors.New("name the entity's fields, as in --fields id:int64,customer:string,placed-at:time")
	}
	var fields []field
	params := gofile.NewScope("", "", "ctx", "r", "time")
	for _, item := range items {
		f, err := parseField(item, params)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(fields, func(other field) bool { return other.Name == f.Name || other.Column == f.Column }) {
			return nil, fmt.Errorf("%s is named twice", f.Column)
		}
		fields = append(fields, f)
	}
	if !slices.ContainsFunc(fields, func(f field) bool { return f.Key }) {
		at := slices.IndexFunc(fields, func(f field) bool { return f.Column == "id" })
		if at < 0 {
			return parseFields(append([]string{"id:int64"}, items...))
		}
		fields[at].Key = true
	}
	for _, f := range fields {
		if f.Key && f.Null {
			return nil, fmt.Errorf("%s is a key, so it can be neither a pointer, bytes nor JSON", f.Column)
		}
	}
	return fields, nil
}

func parseField(item string, params *gofile.Scope) (field, error) {
	parts := strings.FieldsFunc(item, func(r rune) bool { return r == ':' || r == ' ' })
	if len(parts) < 2 || len(parts) > 3 || len(parts) == 3 && parts[2] != "key" {
		return field{}, fmt.Errorf("%q is not NAME:TYPE or NAME:TYPE:key", item)
	}
	name, err := names.Parse(parts[0])
	if err != nil {
		return field{}, err
	}
	typed, null := strings.CutPrefix(parts[1], "*")
	column, known := columnTypeOf(typed)
	if !known {
		return field{}, fmt.Errorf("%s has the type %q: use string, int, int32, int64, float64, bool, time, bytes or json, after a * if it may be NULL", parts[0], parts[1])
	}
	f := field{Name: name.Exported(), Column: name.Lower("_"), Key: len(parts) == 3, columnType: column}
	f.Param = params.Claim(name.Unexported(), name.With("key").Unexported())
	slice := column.SQL["postgres"] == "bytea" || column.SQL["postgres"] == "jsonb" // nil is NULL without a pointer
	f.Null, f.Pointer = null || slice, null && !slice
	if len(f.Column) > 63 {
		return field{}, fmt.Errorf("the column %s is longer than the 63 bytes that Postgres keeps", f.Column)
	}
	return f, nil
}
