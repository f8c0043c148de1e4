package repository

import (
	"io/fs"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
)

const mainPrefix = "database"

// Module provides the *[DB] that the keys under "database" name, and its health check.
// If anything takes the *DB, the boot connects to it and migrates it.
var Module = di.NewModule("repository",
	di.Config(mainPrefix, defaultConfig()),
	di.Provide(newOnDemand),
	di.Provide(func(db OnDemand, lifecycle fx.Lifecycle) *DB {
		lifecycle.Append(fx.StartHook(db.Start))
		return db.DB
	}),
	di.Provide(func(db OnDemand) ops.Check { return db.check() }, di.Member(0)),
)

// UserModule provides the [UserRepository], and its table.
var UserModule = di.NewModule("users",
	di.Import(Module),
	Migrations(UserSchema().Name, userMigrations),
	di.Provide(NewUserRepository),
)

// Migrations adds a module's [Schema] to the database of [Module]. Those of imported modules run first.
func Migrations(name string, files fs.FS) di.Option {
	return di.Provide(func() Schema { return Schema{name, files} }, di.Member(0))
}

// OnDemand is the database of [Module] for a service that may never use it. Taking it, unlike taking the *DB, does
// not make the boot connect.
type OnDemand struct{ *DB }

func newOnDemand(config Config, schemas di.Group[Schema], log *zap.Logger, lifecycle fx.Lifecycle) (OnDemand, error) {
	db, err := Open(config, log, schemas...)
	if err == nil {
		lifecycle.Append(fx.StopHook(db.Close))
	}
	return OnDemand{db}, err
}

func (db *DB) check() ops.Check { return ops.Check{Name: db.prefix, Run: db.Check} }

// secondConfig has T only so that each further database's configuration is a type of its own.
type secondConfig[T any] struct {
	URL      string        `config:"url,secret" help:"postgres://USER:PASSWORD@HOST:PORT/DATABASE" validate:"required"`
	PoolSize int           `help:"the most connections that the process has in use" validate:"min=1"`
	Timeout  time.Duration `help:"how long a server may be silent before the connection is checked" validate:"min=10ms"`
}

func (c secondConfig[T]) config() Config {
	return Config{URL: c.URL, PoolSize: c.PoolSize, Timeout: c.Timeout}
}

// Validate checks the URL's form.
func (c secondConfig[T]) Validate() error { return c.config().Validate() }

// NewModule returns a module that provides a further Postgres database as T, a type that you declare as
// struct{ *repository.DB }. Its keys are those of [Config] under prefix, but its URL is required: it never falls back
// to SQLite. Keep the module in a package variable.
func NewModule[T ~struct{ *DB }](prefix string, schemas ...Schema) *di.Module {
	return di.NewModule(prefix,
		di.Config(prefix, secondConfig[T]{PoolSize: defaultPoolSize, Timeout: defaultTimeout}),
		di.Provide(func(config secondConfig[T], log *zap.Logger, lifecycle fx.Lifecycle) (T, error) {
			db, err := open(prefix, config.config(), log, schemas)
			if err == nil {
				lifecycle.Append(fx.StopHook(db.Close))
				lifecycle.Append(fx.StartHook(db.Start))
			}
			return T{db}, err
		}),
		di.Provide(func(db T) ops.Check { return struct{ *DB }(db).check() }, di.Member(0)),
	)
}
