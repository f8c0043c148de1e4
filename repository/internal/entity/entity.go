// Package entity maps a struct to a table's columns by its db tags. It is where the repositories use reflection.
package entity

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Mapping is the columns of one struct type.
type Mapping struct {
	Columns []*Column // in the order of the fields
	Written []*Column // all but the read-only ones
	Keys    []*Column
	Version *Column // or nil
}

// Map reads the tags of a struct type. As in sqlx, an exported field without a tag is the column of its name in
// lower case, and the fields of an embedded struct count as the outer one's.
func Map(structType reflect.Type) (*Mapping, error) {
	if structType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct: an entity is a struct with db tags, not a pointer to one", structType)
	}
	m := new(Mapping)
	if err := m.addFields(structType, nil); err != nil {
		return nil, fmt.Errorf("%s: %w", structType, err)
	}
	if len(m.Written) == 0 {
		return nil, fmt.Errorf("%s has no field to write: export one, and give it a db tag", structType)
	}
	if id := m.Column("id"); len(m.Keys) == 0 && id != nil {
		m.Keys = []*Column{id}
	}
	for _, column := range append(slices.Clone(m.Keys), m.Version) {
		if column != nil && !column.ReadOnly && (column.pointer || column.kind == kindJSON) {
			return nil, fmt.Errorf("%s: column %q is a key or a version, so its field can be neither a pointer nor JSON",
				structType, column.Name)
		}
	}
	return m, nil
}

// Column returns the column called name, or nil.
func (m *Mapping) Column(name string) *Column {
	if i := slices.IndexFunc(m.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return m.Columns[i]
	}
	return nil
}

func (m *Mapping) addFields(structType reflect.Type, path []int) error {
	for field := range structType.Fields() {
		index := slices.Concat(path, field.Index)
		tag := field.Tag.Get("db")
		var err error
		switch {
		case tag == "-":
		case field.Anonymous && tag == "" && field.Type.Kind() == reflect.Struct && kindOf(field.Type) == kindNone:
			err = m.addFields(field.Type, index)
		case field.IsExported():
			err = m.addColumn(field, index, tag)
		case tag != "":
			err = fmt.Errorf("field %s has a db tag, but is not exported", field.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Mapping) addColumn(field reflect.StructField, index []int, tag string) error {
	parts := strings.Split(tag, ",")
	column := newColumn(parts[0], field, index)
	if m.Column(column.Name) != nil {
		return fmt.Errorf("field %s is the second one for column %q", field.Name, column.Name)
	}
	for _, option := range parts[1:] {
		switch option {
		case "key":
			m.Keys = append(m.Keys, column)
		case "version":
			if m.Version != nil {
				return fmt.Errorf("field %s is a second version: keep one", field.Name)
			}
			m.Version = column
		case "readonly":
			column.ReadOnly = true
		case "json":
			column.kind = kindJSON
		default:
			return fmt.Errorf("field %s has the db option %q: use key, version, readonly or json", field.Name, option)
		}
	}
	if column.kind == kindNone {
		return fmt.Errorf(`field %s has type %s, which no column holds: tag it db:"%s,json" or db:"-", `+
			"or give the type the methods of driver.Valuer and sql.Scanner", field.Name, field.Type, column.Name)
	}
	m.Columns = append(m.Columns, column)
	if !column.ReadOnly {
		m.Written = append(m.Written, column)
	}
	return nil
}
