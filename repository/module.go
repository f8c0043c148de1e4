package repository

import (
	"context"
	"io/fs"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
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

// probeTimeout is the most that an unreachable server delays a boot which may not need it.
const probeTimeout = 2 * time.Second

// Probe is a start hook that finds a wrong URL before the first use does. It connects to Postgres once, and writes
// nothing. It fails if the server refuses the URL, and only logs a warning if the server is out of reach.
func (db OnDemand) Probe(ctx context.Context) error {
	if db.Dialect() != Postgres || db.ready.Load() {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := db.backend.Connect(limited)
	if err == nil {
		_ = conn.Close() // the URL is right, which is all that was asked
		return nil
	}
	if err = db.final(err); !fault.IsTransient(err) {
		return err
	}
	db.log.Warn("starting without the database; whatever needs it will wait", zap.Error(err))
	return nil
}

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
