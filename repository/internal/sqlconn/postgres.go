package sqlconn

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lib/pq"

	"github.com/upspout/upspout/fault"
)

// Postgres is a [driver.Connector] for one Postgres database.
type Postgres struct {
	url      string
	config   pq.Config
	patience time.Duration
	losses   atomic.Int64 // of connections
}

// NewPostgres checks address and connects to nothing. Patience bounds a handshake, and the silence after which a
// connection is checked. No error repeats the password.
func NewPostgres(address string, patience time.Duration) (*Postgres, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	config, err := pq.NewConfig(parsed.String())
	if err != nil {
		return nil, err
	}
	if config.SSLMode == "" && isLoopback(config) {
		// The driver requires TLS unless told otherwise. That is right across a network, and needless here.
		config.SSLMode = pq.SSLModePrefer
		query := parsed.Query()
		query.Set("sslmode", string(config.SSLMode))
		parsed.RawQuery = query.Encode()
	}
	config.ApplicationName = cmp.Or(config.ApplicationName, "upspout")
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, patience)
	config.BinaryParameters = true // one round trip a statement, which is also what PgBouncer needs
	return &Postgres{url: parsed.String(), config: config, patience: patience}, nil
}

func parseURL(address string) (*url.URL, error) {
	if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, errors.New("not a Postgres URL: write postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	// A bare / ? or # in a password pushes the rest of it, up to the @, into a part that messages show.
	parsed, err := url.Parse(address)
	if err != nil || strings.Contains(parsed.EscapedPath()+parsed.Fragment, "@") ||
		parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return nil, errors.New("not a valid URL: check the port, and percent-encode characters such as @ / ? # % in the password")
	}
	return parsed, nil
}

func isLoopback(config pq.Config) bool {
	address, err := netip.ParseAddr(config.Host)
	return len(config.Multi) == 0 && !config.Hostaddr.IsValid() &&
		(config.Host == "localhost" || err == nil && address.IsLoopback())
}

// String returns the host, port and database.
func (p *Postgres) String() string {
	return net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port))) + "/" + p.config.Database
}

// Driver returns lib/pq's driver.
func (p *Postgres) Driver() driver.Driver { return &pq.Driver{} }

// Connect opens a connection. Its errors are transient, and some wrap a [Refusal].
func (p *Postgres) Connect(ctx context.Context) (driver.Conn, error) {
	// The name finds this connection's work in pg_stat_activity. Unlike a process id, it passes through PgBouncer.
	name := fmt.Sprintf("%.50s %.10s", strings.Map(printableASCII, p.config.ApplicationName), rand.Text())
	conn, err := p.connect(ctx, name)
	if errors.Is(ctx.Err(), context.Canceled) && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fault.Transient(fmt.Errorf("cannot connect to Postgres at %s: %w", p, refusal(err)))
	}
	conn.socket.patience = p.patience
	conn.socket.working = func(ctx context.Context) bool { return p.working(ctx, name) }
	return conn, nil
}

// printableASCII keeps the characters that Postgres does not rewrite in an application's name.
func printableASCII(r rune) rune {
	if r < ' ' || r > '~' {
		return '?'
	}
	return r
}

func (p *Postgres) connect(ctx context.Context, name string) (*postgresConn, error) {
	config := p.config.Clone()
	config.ApplicationName = name
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	conn := &postgresConn{used: time.Now(), losses: &p.losses, lossesSeen: p.losses.Load()}
	unwatch := func() bool { return true }
	connector.Dialer(dialer(func(dialCtx context.Context, network, address string) (net.Conn, error) {
		raw, err := new(net.Dialer).DialContext(dialCtx, network, address)
		if err != nil || conn.inner != nil { // once connected, the driver dials only to cancel a statement
			return raw, err
		}
		if conn.socket != nil { // the driver drops an attempt with TLS and does not close it
			unwatch()
			_ = conn.socket.Close()
		}
		conn.socket = newSocket(raw)
		unwatch = context.AfterFunc(ctx, func() { _ = raw.Close() })
		return conn.socket, nil
	}))
	inner, err := connector.Connect(ctx)
	if !unwatch() {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	conn.inner = inner.(driverConn)
	return conn, nil
}

// working reports whether the server says, on a new connection, that it is busy for the connection called name.
func (p *Postgres) working(ctx context.Context, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	conn, err := p.connect(ctx, p.config.ApplicationName)
	if err != nil {
		return false
	}
	defer conn.Close()
	result, err := conn.ExecContext(ctx,
		`SELECT FROM pg_stat_activity WHERE application_name = $1 AND wait_event_type IS DISTINCT FROM 'Client'`,
		[]driver.NamedValue{{Ordinal: 1, Value: name}})
	if err != nil {
		return false
	}
	found, err := result.RowsAffected()
	return err == nil && found > 0
}
