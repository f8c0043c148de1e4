package repository_test

import (
	"context"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
)

func changed(t *testing.T, address string, change func(*url.URL)) string {
	t.Helper()
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	change(parsed)
	return parsed.String()
}

func requireFinalBootErrors(t *testing.T, address string) {
	t.Helper()
	for want, change := range map[string]func(*url.URL){
		"check the user and the password in database.url": func(u *url.URL) { u.User = url.UserPassword("upspout", "s3cret") },
		"the server does not offer TLS":                   func(u *url.URL) { u.RawQuery = "sslmode=require" },
		"check the parameters":                            func(u *url.URL) { u.RawQuery = "no_such=1" },
	} {
		err := dbtest.Open(t, repository.Config{URL: changed(t, address, change)}).Start(t.Context())
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "s3cret")
		require.False(t, fault.IsTransient(err))
	}
}

func TestAtBootOnlyAnOutageIsWorthWaitingFor(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	requireFinalBootErrors(t, server.URL())
	err := dbtest.Open(t, repository.Config{URL: changed(t, server.URL(), func(u *url.URL) { u.Path = "typo" })}).Start(t.Context())
	require.ErrorContains(t, err, `database "typo" does not exist (SQLSTATE 3D000): create the database`)
	require.False(t, fault.IsTransient(err))

	require.NoError(t, server.Stop())
	db := dbtest.Open(t, repository.Config{URL: changed(t, server.URL(), func(u *url.URL) { u.RawQuery = "" })})
	err = db.Start(t.Context())
	require.ErrorContains(t, err, "cannot connect to Postgres at 127.0.0.1:")
	require.True(t, fault.IsTransient(err))
	require.Error(t, db.Check(t.Context()))

	require.NoError(t, server.Start())
	require.NoError(t, db.Start(t.Context()), "on loopback, TLS is not required")
	require.NoError(t, db.Check(t.Context()))
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for _, address := range []string{
		"mysql://u:s3cret@127.0.0.1/db", "host=127.0.0.1 password=s3cret", "postgres://u:s3cret@127.0.0.1:port/db",
		"postgres://u:s3cret%zz@127.0.0.1/db", "postgres://u:12/s3cret@127.0.0.1/db", "postgres://u:12#s3cret@127.0.0.1/db",
		"postgres://u:12?s3cret@127.0.0.1/db", "postgres://u:s3cret@127.0.0.1/db?sslmode=typo",
	} {
		err := repository.Config{URL: address}.Validate()
		require.Error(t, err, address)
		require.NotContains(t, err.Error(), "s3cret")
	}
}

// silencer passes connections on to a server. While it is silent it takes what it is sent, and passes nothing on.
type silencer struct {
	url    string
	silent atomic.Bool
}

func newSilencer(t *testing.T, address string) *silencer {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var target string
	s := &silencer{url: changed(t, address, func(u *url.URL) { target, u.Host = u.Host, listener.Addr().String() })}
	if !strings.Contains(target, ":") {
		target += ":5432"
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if !assert.NoError(t, err) {
				return
			}
			context.AfterFunc(t.Context(), func() { client.Close() })
			go s.pass(server, client)
			go s.pass(client, server)
		}
	}()
	return s
}

func (s *silencer) pass(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		if err == nil && !s.silent.Load() {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

// settled repeats a call that a short timeout may fail on a busy machine.
func settled(t *testing.T, call func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoError(t, call()) }, time.Minute, 10*time.Millisecond)
}

func TestNoCallHangsOnASilentServer(t *testing.T) {
	t.Parallel()
	proxy := newSilencer(t, postgres.URL(t))
	db, items := openItems(t, repository.Config{URL: proxy.url, Timeout: 300 * time.Millisecond})
	for name, call := range map[string]func(context.Context) error{
		"statement": func(ctx context.Context) error { return items.Save(ctx, item{"a", 1}) },
		"query":     func(ctx context.Context) error { _, err := items.FindByID(ctx, "a"); return err },
		"commit":    func(context.Context) error { return nil },
	} {
		settled(t, func() error { return items.Save(t.Context(), item{"a", 1}) })
		err := db.InTx(t.Context(), func(ctx context.Context) error {
			proxy.silent.Store(true)
			return call(ctx)
		})
		require.True(t, fault.IsTransient(err), "%s: %v", name, err)
		proxy.silent.Store(false)
	}
	proxy.silent.Store(true)
	require.True(t, fault.IsTransient(db.Check(t.Context())))
	require.True(t, fault.IsTransient(items.InsertAll(t.Context(), numberedItems(1000))))
}

func TestAContextEndsACallToASilentServer(t *testing.T) {
	t.Parallel()
	proxy := newSilencer(t, postgres.URL(t))
	db, items := openItems(t, repository.Config{URL: proxy.url, Timeout: time.Hour})
	require.NoError(t, items.Save(t.Context(), item{"a", 1}))
	listening, _ := db.Watch("topic")
	<-listening
	proxy.silent.Store(true)
	for range 2 { // in a statement, then in a handshake
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		err := items.Save(ctx, item{"a", 2})
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.True(t, fault.IsTransient(err))
	}
	require.NoError(t, db.Close(), "nor does the listener keep it open")
}

func requireSlowStatementFinishes(t *testing.T, address string) {
	t.Helper()
	db := dbtest.Open(t, repository.Config{URL: address, Timeout: 400 * time.Millisecond})
	settled(t, func() error {
		_, err := db.Conn(t.Context()).ExecContext(t.Context(), "SELECT pg_sleep(1.5)")
		return err
	})
}

func TestASlowStatementIsNotTakenForSilence(t *testing.T) {
	t.Parallel()
	requireSlowStatementFinishes(t, postgres.URL(t))
}

func TestAStatementIsNotRepeatedAfterItsConnectionIsLost(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, repository.Config{URL: postgres.URL(t)}, dbtest.Schema("CREATE SEQUENCE example_tries;"))
	_, err := db.Conn(t.Context()).ExecContext(t.Context(),
		"SELECT nextval('example_tries'), pg_terminate_backend(pg_backend_pid()), pg_sleep(10)")
	require.True(t, fault.IsTransient(err), "%v", err)
	var tries int
	require.NoError(t, sqlx.GetContext(t.Context(), db.Conn(t.Context()), &tries, "SELECT last_value FROM example_tries"))
	require.Equal(t, 1, tries)
}

func TestARestartFailsAtMostOneCallHoweverManyConnectionsItEnds(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	db, items := openItems(t, repository.Config{URL: server.URL()})
	var tasks sync.WaitGroup
	for range 5 {
		tasks.Go(func() {
			_, err := db.Conn(t.Context()).ExecContext(t.Context(), "SELECT pg_sleep(0.1)")
			assert.NoError(t, err)
		})
	}
	tasks.Wait()
	require.NoError(t, server.Restart())
	if err := items.Save(t.Context(), item{"a", 1}); err != nil {
		require.True(t, fault.IsTransient(err), "%v", err)
	}
	require.NoError(t, items.Save(t.Context(), item{"a", 1}))
}

func TestAMissingRightIsTransientAndReadingNeedsNoRightToCreate(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	admin, _ := openItems(t, repository.Config{URL: server.URL()})
	dbtest.Exec(t, admin, "CREATE ROLE reader LOGIN PASSWORD 'pw'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
	asReader := changed(t, server.URL(), func(u *url.URL) { u.User = url.UserPassword("reader", "pw") })
	_, items := openItems(t, repository.Config{URL: asReader})
	require.Empty(t, all(t, items))

	err := items.Save(t.Context(), item{"a", 1})
	require.ErrorContains(t, err, "SQLSTATE 42501")
	require.True(t, fault.IsTransient(err))
}

func TestEverythingWorksBehindPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	config := repository.Config{URL: postgres.Start(t).Bouncer(t)}
	bootTogether(t, config)
	requireFinalBootErrors(t, config.URL)

	db := dbtest.Open(t, config)
	items := newRepository[item](t, db, "example_items")
	var tasks sync.WaitGroup
	for task := range 8 {
		tasks.Go(func() {
			batch := numberedItems(300)
			for i := range batch {
				batch[i].ID += "-" + strconv.Itoa(task)
			}
			assert.NoError(t, items.InsertAll(t.Context(), batch))
			for _, want := range batch[:30] {
				want.Count++
				assert.NoError(t, items.Save(t.Context(), want))
				found, err := items.Find(t.Context(), repository.Where("id = $1 AND $2::jsonb IS NOT NULL", want.ID, []byte(`"\n"`)))
				assert.NoError(t, err)
				assert.Equal(t, []item{want}, found)
			}
		})
	}
	tasks.Wait()
	require.Equal(t, 1+8*300, count(t, items))
	requireSlowStatementFinishes(t, config.URL)
}
