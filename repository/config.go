package repository

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/upspout/upspout/repository/internal/sqlconn"
)

const (
	defaultPoolSize = 10
	defaultTimeout  = 10 * time.Second
)

// Config is the keys under "database". Given to [Open], a zero field has its default.
type Config struct {
	URL      string        `config:"url,secret" help:"postgres://USER:PASSWORD@HOST:PORT/DATABASE; without it, the database is SQLite"`
	File     string        `help:"the SQLite file, used when there is no URL"`
	PoolSize int           `help:"the most connections that the process has in use" validate:"min=1"`
	Timeout  time.Duration `help:"how long a server may be silent before the connection is checked" validate:"min=10ms"`
}

func defaultConfig() Config {
	return Config{File: filepath.Join(".upspout", "upspout.db"), PoolSize: defaultPoolSize, Timeout: defaultTimeout}
}

// Embedded reports whether data lands in a SQLite file on this machine.
func (c Config) Embedded() bool { return c.URL == "" }

// Validate checks the URL's form, and connects to nothing.
func (c Config) Validate() error {
	if c.Embedded() {
		return nil
	}
	if _, err := sqlconn.NewPostgres(c.URL, c.Timeout); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	return nil
}
