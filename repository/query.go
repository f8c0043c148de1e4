package repository

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// Query selects rows. The zero Query selects them all.
type Query struct {
	condition     string
	args          []any
	order         []string
	paged         bool
	limit, offset int
	err           error
}

// Where selects the rows that meet a condition in SQL, such as "age >= $1". The condition is the program's own text:
// whatever comes from outside goes in args.
func Where(condition string, args ...any) Query { return Query{condition: condition, args: args} }

// OrderBy sorts by columns, descending where a name follows a "-". Names that are not the entity's are refused, so
// they may come from outside. The key breaks ties, and is the order by default.
func (q Query) OrderBy(columns ...string) Query {
	q.order = slices.Concat(q.order, columns)
	return q
}

// Page selects the page of that number, counted from 0, where each has size rows.
func (q Query) Page(number, size int) Query {
	if number < 0 || size < 1 || number > math.MaxInt/size {
		q.err = fmt.Errorf("there is no page %d of size %d: pages count from 0, and hold at least 1 row", number, size)
	}
	q.paged, q.limit, q.offset = true, size, number*size
	return q
}

// where ends the condition with a line break, in case it ends with a comment.
func (q Query) where() string {
	if strings.TrimSpace(q.condition) == "" {
		return ""
	}
	return " WHERE (" + q.condition + "\n)"
}

// selection returns the statement that finds the query's rows.
func (t *table) selection(q Query) (string, error) {
	if q.err != nil {
		return "", q.err
	}
	var terms []string
	for _, term := range q.order {
		name, descending := strings.CutPrefix(term, "-")
		if t.Column(name) == nil {
			return "", fmt.Errorf("cannot order by %q: the columns are %s", name, columnList(t.Columns))
		}
		if descending { // the dialects differ in where NULL goes
			terms = append(terms, pq.QuoteIdentifier(name)+" DESC NULLS FIRST")
		} else {
			terms = append(terms, pq.QuoteIdentifier(name)+" NULLS LAST")
		}
	}
	if len(t.Keys) > 0 {
		terms = append(terms, columnList(t.Keys))
	}
	statement := "SELECT " + columnList(t.Columns) + " FROM " + t.quoted + q.where()
	if len(terms) > 0 {
		statement += " ORDER BY " + strings.Join(terms, ", ")
	}
	if q.paged {
		statement += fmt.Sprintf(" LIMIT %d OFFSET %d", q.limit, q.offset)
	}
	return statement, nil
}

// byKey selects the row with a key, which has a value for each of its columns.
func (t *table) byKey(key []any) (Query, error) {
	if len(t.Keys) == 0 {
		return Query{}, errors.New(`the entity has no key: tag one db:"NAME,key"`)
	}
	if len(key) != len(t.Keys) {
		return Query{}, fmt.Errorf("got %d values for the key (%s)", len(key), columnList(t.Keys))
	}
	terms := make([]string, len(key))
	for i, column := range t.Keys {
		terms[i] = fmt.Sprintf("%s = $%d", pq.QuoteIdentifier(column.Name), i+1)
	}
	return Where(strings.Join(terms, " AND "), key...), nil
}
