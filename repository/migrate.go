package repository

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"
	"github.com/pressly/goose/v3"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository/internal/sqlconn"
)

// Schema is one module's migrations: goose's SQL files, such as 00001_create_orders.sql.
type Schema struct {
	// Name tells the module's versions from those of others, and must never change. It has up to 40 lower-case
	// letters, digits, hyphens and underscores.
	Name string
	// Files holds the migrations for both dialects, or the directories "postgres" and "sqlite" with those for each.
	// They may lie below directories that hold nothing else, as go:embed leaves them.
	Files fs.FS
}

var schemaName = regexp.MustCompile(`^[a-z0-9_-]{1,40}$`)

func (s Schema) versionTable() string {
	return "upspout_migrations_" + strings.ReplaceAll(s.Name, "-", "_")
}

func checkSchemas(schemas []Schema) error {
	seen := make(map[string]bool)
	for _, schema := range schemas {
		switch {
		case !schemaName.MatchString(schema.Name):
			return fmt.Errorf("migrations %q: a name has 1 to 40 lower-case letters, digits, hyphens and underscores", schema.Name)
		case schema.Files == nil:
			return fmt.Errorf("migrations %q have no files", schema.Name)
		case seen[schema.versionTable()]:
			return fmt.Errorf("two modules call their migrations %q: rename one", schema.Name)
		}
		seen[schema.versionTable()] = true
	}
	return nil
}

// filesFor finds the directory of the dialect's migrations.
func (s Schema) filesFor(dialect Dialect) (fs.FS, error) {
	for dir := "."; ; {
		if own, err := fs.Stat(s.Files, path.Join(dir, string(dialect))); err == nil && own.IsDir() {
			return fs.Sub(s.Files, path.Join(dir, string(dialect)))
		}
		entries, err := fs.ReadDir(s.Files, dir)
		if err != nil {
			return nil, err
		}
		if len(entries) != 1 || !entries[0].IsDir() || isDialect(entries[0].Name()) {
			return fs.Sub(s.Files, dir)
		}
		dir = path.Join(dir, entries[0].Name())
	}
}

func isDialect(name string) bool { return name == string(Postgres) || name == string(SQLite) }

// Migrate applies one more schema now, for tables that only some configurations need.
func (db *DB) Migrate(ctx context.Context, schema Schema) error {
	schemas := []Schema{schema}
	if err := checkSchemas(schemas); err != nil {
		return err
	}
	if err := db.Start(ctx); err != nil {
		return err
	}
	return db.migrate(ctx, schemas)
}

// connectIfMigrated returns a connection if every migration is on record, and otherwise nil. It spares the usual
// start the lock, and two of three connections.
func (db *DB) connectIfMigrated(ctx context.Context) (driver.Conn, error) {
	conn, namespace, err := db.backend.peek(ctx)
	if conn == nil {
		return nil, sqlconn.Late(err)
	}
	for _, schema := range db.schemas {
		applied := sqlconn.Column[int64](ctx, conn, "SELECT version_id FROM "+namespace+"."+schema.versionTable())
		pending := func(s *goose.Source) bool { return !slices.Contains(applied, s.Version) }
		if provider, err := db.provider(db.pool.DB, schema); err != nil || slices.ContainsFunc(provider.ListSources(), pending) {
			return nil, conn.Close() // migrate meets any error again, and explains it
		}
	}
	return conn, nil
}

// migrate has a pool of its own, since the lock takes a connection and the main pool may have only one.
func (db *DB) migrate(ctx context.Context, schemas []Schema) error {
	pool := sql.OpenDB(db.backend)
	defer pool.Close()
	unlock, err := db.backend.lock(ctx, pool)
	if err != nil {
		return sqlconn.Late(err)
	}
	defer unlock()
	for _, schema := range schemas {
		if err := db.apply(ctx, pool, schema); err != nil {
			return migrationError(schema, db.Dialect(), err)
		}
	}
	return nil
}

func (db *DB) provider(pool *sql.DB, schema Schema) (*goose.Provider, error) {
	files, err := schema.filesFor(db.Dialect())
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectPostgres
	if db.Dialect() == SQLite {
		dialect = goose.DialectSQLite3
	}
	provider, err := goose.NewProvider(dialect, pool, files,
		goose.WithTableName(schema.versionTable()), goose.WithDisableGlobalRegistry(true))
	if errors.Is(err, goose.ErrNoMigrations) {
		return nil, fmt.Errorf("found no file such as 00001_create.sql or %s/00001_create.sql", db.Dialect())
	}
	return provider, err
}

func (db *DB) apply(ctx context.Context, pool *sql.DB, schema Schema) error {
	provider, err := db.provider(pool, schema)
	if err != nil {
		return err
	}
	results, err := provider.Up(ctx)
	if partial, ok := errors.AsType[*goose.PartialError](err); ok {
		return fmt.Errorf("%s: %w", partial.Failed.Source.Path, partial.Err)
	}
	for _, result := range results {
		db.log.Debug("applied a migration", zap.String("module", schema.Name), zap.String("file", result.Source.Path))
	}
	return err
}

// migrationError is transient only for an outage. A migration that names a missing table or lacks a right is wrong,
// and trying it until the boot's deadline would only hide that.
func migrationError(schema Schema, dialect Dialect, err error) error {
	err = sqlconn.Late(fmt.Errorf("migrations %q: %w", schema.Name, err))
	outage := fault.IsTransient(err)
	if cause, ok := errors.AsType[*pq.Error](err); ok {
		outage = outage && cause.Code.Class() != "42" && cause.Code.Class() != "3F"
	} else if dialect == SQLite {
		outage = sqlconn.IsBusy(err)
	}
	if outage || errors.Is(err, context.Canceled) {
		return err
	}
	return errors.New(err.Error())
}
