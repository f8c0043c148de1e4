package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// longestSchema is the repository package's limit on the name of a module's migrations.
const longestSchema = 40

var tableName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`)

// entity is what the templates of a repository know.
type entity struct {
	*part
	Entity     string
	Table      string
	Schema     string
	Fields     []field
	Keys       []field
	Impl       string // the type that implements the interface
	Migrations string // the variable that embeds them
	Plural     string // as in "order lines"
	Module     string // the module that provides it, or "" if the test can't use one
}

// Repository plans an entity, its table, its repository and their test, and registers them in their package's module.
func Repository(ctx context.Context, r Request) (*Plan, error) {
	fields, err := parseFields(splitLists(r.Fields))
	if err != nil {
		return nil, flagged("--fields", err)
	}
	p, err := newPart(ctx, r, "repository", repositoriesDir, "repository")
	if err != nil {
		return nil, err
	}
	e := &entity{
		part: p, Entity: p.Name.Exported(), Table: cmp.Or(r.Table, p.Name.Plural().Lower("_")), Fields: fields,
		Keys: slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !f.Key }),
		Impl: p.Name.With(p.Kind).Unexported(), Migrations: p.Name.With("migrations").Unexported(),
		Plural: p.Name.Plural().Lower(" "),
	}
	e.Schema = schemaName(p.project.Path, e.Table)
	place, badPlace := p.findPlace()
	own := p.ownModule()
	if err := errors.Join(badPlace, e.check(own)); err != nil {
		return nil, err
	}

	hasDatabase := provided("*"+repositoryPath+".DB", []*project.Module{own})
	registered, err := p.register(own,
		func(scope *gofile.Scope) []string {
			if hasDatabase {
				return nil
			}
			return []string{scope.Use("~/repository.Module")}
		},
		func(scope *gofile.Scope) []string {
			return []string{
				fmt.Sprintf("%s(%q, %s)", scope.Use("~/repository.Migrations"), e.Schema, e.Migrations),
				fmt.Sprintf("%s(%s)", scope.Use("~/di.Provide"), p.Constructor),
			}
		})
	if registered && len(p.reachable([]*project.Module{own}, p.target.Path, p.externalTests())) > 0 {
		e.Module = own.Name
	}
	err = errors.Join(err, p.create(p.Kind, e))
	for _, dialect := range []string{"postgres", "sqlite"} {
		file := filepath.Join(e.migrationsDir(), dialect, "00001_create_"+e.Table+".sql")
		err = errors.Join(err, p.createText(file, "migration", map[string]any{"Entity": e, "Dialect": dialect}))
	}
	if err != nil || r.Topology == "" {
		return &p.Plan, err
	}
	return &p.Plan, p.addTo(place, own, nil)
}

func (e *entity) migrationsDir() string { return filepath.Join(e.target.Dir, "migrations", e.Table) }

func (e *entity) check(own *project.Module) error {
	switch _, err := os.Stat(e.migrationsDir()); {
	case !tableName.MatchString(e.Table):
		return fmt.Errorf("%q can't name a table: give --table a name of up to 63 lower-case ASCII letters, digits and _", e.Table)
	case slices.ContainsFunc([]string{"upspout_", "sqlite_", "pg_"}, func(prefix string) bool { return strings.HasPrefix(e.Table, prefix) }):
		return fmt.Errorf("the table %s has a reserved prefix: choose another name with --table", e.Table)
	case err == nil:
		return fmt.Errorf("%s exists, so the table %s does: choose another name with --table", e.migrationsDir(), e.Table)
	case e.Entity == own.Name:
		return fmt.Errorf("%s is the name of the package's module: choose another", e.Entity)
	}
	return e.declares(e.Entity, e.Impl, e.Migrations)
}

// schemaName includes the project's name, so that it is not that of the framework's or another project's migrations.
func schemaName(module, table string) string {
	name := path.Base(majorAtEnd.ReplaceAllString(module, ""))
	name = notInName.ReplaceAllString(strings.ToLower(name), "_") + "_" + table
	if len(name) > longestSchema {
		return fmt.Sprintf("%s_%08x", name[:longestSchema-9], crc32.ChecksumIEEE([]byte(name)))
	}
	return name
}
