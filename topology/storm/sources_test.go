package storm_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/kafka"
	"github.com/upspout/upspout/components/table"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/repository/queue"
	"github.com/upspout/upspout/topology"
)

func sources(name string) *topology.Topology {
	t := topology.New(name, repository.UserModule, deadletters.Module).Workers(2)
	id := func(u repository.User) int64 { return u.ID }
	table.AddSink[repository.User](t, "store", "example_users").Executors(2).From(
		topology.Fields(file.AddSpout[repository.User](t, "file").Executors(2), id),
		topology.Fields(kafka.AddSpout[repository.User](t, "kafka").Executors(2), id),
		topology.Fields(table.AddSpout[repository.User](t, "queue").Executors(2), id),
	)
	return t
}

func TestEachSourceGoesOnWhereItWasAfterItsWorkersAreKilled(t *testing.T) {
	t.Parallel()
	const perSource = 1000
	cluster(t)
	broker, url := testkafka.Shared(t), postgres.URL(t)
	topic := broker.Topic(t, 2, nil)
	db, err := repository.Open(repository.Config{URL: url}, nil, repository.UserSchema(), queue.Schema())
	require.NoError(t, err)
	defer db.Close()
	items, err := queue.New[repository.User](db, "queue")
	require.NoError(t, err)
	input, err := os.Create(filepath.Join(t.TempDir(), "users.jsonl"))
	require.NoError(t, err)
	defer input.Close()

	number := func(query string) (n int64) {
		_ = sqlx.GetContext(t.Context(), db.Conn(t.Context()), &n, query) // 0 until the table has a row
		return n
	}
	var fed int64
	// feed gives each source new users, and returns when all three have noted that those are done.
	feed := func() {
		var queued []repository.User
		var records []*kgo.Record
		for n := range int64(perSource) {
			id := 3 * (fed + n)
			value, err := json.Marshal(repository.User{ID: id, Name: "kafka"})
			require.NoError(t, errors.Join(err, json.NewEncoder(input).Encode(repository.User{ID: id + 1, Name: "file"})))
			records = append(records, &kgo.Record{Partition: int32(n % 2), Value: value})
			queued = append(queued, repository.User{ID: id + 2, Name: "queue"})
		}
		topic.Produce(records...)
		require.NoError(t, items.Enqueue(t.Context(), queued...))
		fed += perSource
		size, err := input.Seek(0, io.SeekCurrent)
		require.NoError(t, err)

		for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
			position := number("SELECT text_offset FROM upspout_file_positions")
			committed := topic.Committed("group", 0) + topic.Committed("group", 1)
			left, err := items.Count(t.Context())
			require.NoError(t, err)
			if position == size-1 && committed == fed && left == 0 {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("file at %d of %d, Kafka at %d of %d, %d queued", position, size, committed, fed, left)
			}
		}
	}

	j := submit(t, "sources", map[string]string{
		"database.url": url, "boot.timeout": patience.String(),
		"file.path": input.Name(), "file.follow": "true", "file.resume": "true", "file.lease": "1s",
		"kafka.brokers": broker.Addr, "kafka.topic": topic.Name, "kafka.group": "group", "kafka.session-timeout": "3s",
		"queue.lease": "3s",
	})
	feed()
	assert.EqualValues(t, 3*perSource, number("WITH gone AS (DELETE FROM example_users RETURNING id) SELECT count(*) FROM gone"))

	workers := j.Workers()
	require.Len(t, workers, 2)
	for _, worker := range workers {
		for _, pid := range append(worker.Children, worker.JVM) {
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill() // the JVM may have ended with its child
			}
		}
	}
	feed()
	assert.EqualValues(t, 3*perSource, number("SELECT count(*) FROM example_users"))
	assert.EqualValues(t, 3*perSource, number("SELECT min(id) FROM example_users"), "nothing is read again")
}
