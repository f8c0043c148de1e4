package sqlconn

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql/driver"
	"fmt"
	"unicode/utf8"

	"github.com/lib/pq"
)

// CheckNamedValue lets this package's argument types through, and leaves the rest to the driver.
func (c *postgresConn) CheckNamedValue(arg *driver.NamedValue) error {
	switch arg.Value.(type) {
	case Binary, Batch:
		return nil
	}
	return c.inner.(driver.NamedValueChecker).CheckNamedValue(arg)
}

// encodeBytes keeps the usual meaning of a []byte argument: the value itself for bytea, and the value's text for any
// other type, such as jsonb. With one round trip a statement, the driver would send them all as binary.
//
// What is not text can only be bytea, and text without a backslash means the same either way. Only for the rest is
// the server asked for the parameter's type.
func (c *postgresConn) encodeBytes(ctx context.Context, query string, args []driver.NamedValue) (err error) {
	var types pq.StringArray
	for i := range args {
		switch value := args[i].Value.(type) {
		case Binary:
			args[i].Value = []byte(value)
		case []byte:
			if value == nil || !utf8.Valid(value) || bytes.IndexByte(value, 0) >= 0 {
				continue
			}
			if types == nil && bytes.IndexByte(value, '\\') >= 0 {
				if types, err = c.parameterTypes(ctx, query); err != nil {
					return err
				}
			}
			if i >= len(types) || types[i] != "bytea" {
				args[i].Value = string(value)
			}
		}
	}
	return nil
}

// parameterTypes asks in one message, so that a pooler can't spread the statements over sessions.
func (c *postgresConn) parameterTypes(ctx context.Context, query string) (types pq.StringArray, err error) {
	name := "upspout_" + rand.Text()
	result, err := c.inner.QueryContext(ctx, fmt.Sprintf(`PREPARE %[1]q AS %[2]s
		; SELECT ARRAY(
			SELECT CASE t.typsend WHEN 'byteasend'::regproc THEN 'bytea' ELSE t.typname::text END
			FROM pg_prepared_statements s, unnest(s.parameter_types) WITH ORDINALITY p(type, position), pg_type t
			WHERE s.name = '%[1]s' AND t.oid = p.type ORDER BY p.position)
		; DEALLOCATE %[1]q`, name, query), nil)
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, 1)
	if err = result.Next(row); err == nil {
		err = types.Scan(row[0])
	}
	if closeErr := result.Close(); err == nil {
		err = closeErr
	}
	return types, err
}
