package entity

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// comparison orders two entities of a slice, given by their positions.
type comparison func(i, j int) int

// Sorted returns the positions of a slice of entities in the order of their keys, and otherwise as they are.
// Writers that lock rows in one order can't deadlock.
func (m *Mapping) Sorted(entities reflect.Value) ([]int, error) {
	order, _, err := m.sort(entities)
	return order, err
}

// Merged is [Mapping.Sorted] with one entity per key: the one that would stand if they were saved one by one.
func (m *Mapping) Merged(entities reflect.Value) ([]int, error) {
	order, byKey, err := m.sort(entities)
	if err != nil {
		return nil, err
	}
	byVersion := comparison(cmp.Compare[int])
	if m.Version != nil {
		if byVersion, err = m.Version.comparison(entities); err != nil {
			return nil, err
		}
	}
	merged := order[:0]
	for _, position := range order {
		last := len(merged) - 1
		if last < 0 || byKey(merged[last], position) != 0 {
			merged = append(merged, position)
		} else if byVersion(merged[last], position) < 0 {
			merged[last] = position
		}
	}
	return merged, nil
}

func (m *Mapping) sort(entities reflect.Value) (order []int, byKey comparison, err error) {
	var comparisons []comparison
	for _, key := range m.Keys {
		if key.ReadOnly {
			continue
		}
		compare, err := key.comparison(entities)
		if err != nil {
			return nil, nil, err
		}
		comparisons = append(comparisons, compare)
	}
	byKey = func(i, j int) int {
		for _, compare := range comparisons {
			if c := compare(i, j); c != 0 {
				return c
			}
		}
		return 0
	}
	order = make([]int, entities.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(byKey(i, j), i-j) })
	return order, byKey, nil
}

// comparison reads the column once from each entity, so that a sort does not reflect.
func (c *Column) comparison(entities reflect.Value) (comparison, error) {
	switch c.kind {
	case kindInt:
		return compareFields(c, entities, reflect.Value.Int), nil
	case kindUint:
		return compareFields(c, entities, reflect.Value.Uint), nil
	case kindString:
		return compareFields(c, entities, reflect.Value.String), nil
	}
	values := make([]driver.Value, entities.Len())
	for i := range values {
		var err error
		if values[i], err = c.Value(entities.Index(i)); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	return func(i, j int) int { return compareValues(values[i], values[j]) }, nil
}

func compareFields[V cmp.Ordered](c *Column, entities reflect.Value, read func(reflect.Value) V) comparison {
	values := make([]V, entities.Len())
	for i := range values {
		values[i] = read(entities.Index(i).FieldByIndex(c.index))
	}
	return func(i, j int) int { return cmp.Compare(values[i], values[j]) }
}

// compareValues puts NULL first.
func compareValues(a, b driver.Value) int {
	switch a := a.(type) {
	case int64:
		return compareAs(a, b, cmp.Compare)
	case float64:
		return compareAs(a, b, cmp.Compare)
	case string:
		return compareAs(a, b, strings.Compare)
	case []byte:
		return compareAs(a, b, bytes.Compare)
	case time.Time:
		return compareAs(a, b, time.Time.Compare)
	case bool:
		return compareAs(a, b, func(a, b bool) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	if b == nil {
		return 0
	}
	return -1
}

func compareAs[V any](a V, b driver.Value, compare func(a, b V) int) int {
	if b, ok := b.(V); ok {
		return compare(a, b)
	}
	return 1
}
