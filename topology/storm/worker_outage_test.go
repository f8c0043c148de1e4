package storm_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
)

// A counter's number is a version of the key that is its remainder by keys. It ends on a multiple of keys.
const keys = 100

func faultsTopology(name string) *topology.Topology {
	t := topology.New(name, notesModule)
	pass := addStep(t, "b-pass", addCounter(t, "a-versions", 0, 20*time.Millisecond), passOn)
	addEnd(t, "c-store", pass, func(n notes, batch []int) error { return n.add("written", batch...) })
	return t
}

func outageTopology(name string) *topology.Topology {
	t := topology.New(name, notesModule, repository.UserModule)
	users := addStep(t, "b-user", addCounter(t, "a-versions", 0, time.Millisecond), func(n notes, in int, out *topology.Emitter[repository.User]) error {
		out.Emit(repository.User{ID: int64(in % keys), Name: strings.Repeat("x", 500), Age: in})
		if in%keys == 0 {
			return n.add("passed", in)
		}
		return nil
	})
	topology.AddSink[topology.SinkFunc[repository.User]](t, "c-store", func(users repository.UserRepository) topology.SinkFunc[repository.User] {
		return func(ctx context.Context, batch []repository.User) error { return users.SaveAll(ctx, batch) }
	}).From(topology.Shuffle(users))
	return t
}

func TestPostgresIsDownAtBootAndForLongerThanTheTimeout(t *testing.T) {
	t.Parallel()
	cluster(t)
	server := postgres.Start(t)
	require.NoError(t, server.Stop())
	j, n := submitWithNotes(t, "outage", map[string]string{"database.url": server.URL(), "boot.timeout": patience.String()})
	eventually(t, "Storm lists why the container doesn't boot", func() bool { return strings.Contains(j.Errors(), "connection refused") })
	require.NoError(t, server.Start())

	n.await(t, "a-versions.acks", 1000)
	require.NoError(t, server.Stop())
	eventually(t, "Storm lists the outage", func() bool { return strings.Contains(j.Errors(), `sink "c-store" task 0 has been retrying`) })
	time.Sleep(2*messageTimeout + time.Second)
	assert.Less(t, slices.Max(n.read("passed"))-len(n.read("a-versions.acks")), 300_000, "tuples in flight")
	require.NoError(t, server.Start())

	require.NoError(t, n.add("enough", 1))
	total := n.awaitAcks(t, "a-versions")
	assert.Len(t, n.read("passed"), total/keys, "nothing is replayed")
	n.requireApart(t, "a-versions", "b-user")
	db, err := sqlx.Connect("postgres", server.URL())
	require.NoError(t, err)
	defer db.Close()
	var last []int
	require.NoError(t, db.Select(&last, "SELECT age FROM example_users ORDER BY id"))
	assert.Equal(t, upTo(total)[total-keys:], last)
}
