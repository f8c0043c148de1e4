package kafka_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/components/kafka"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/internal/testenv/crash"
	testkafka "github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// consumeIntoDatabase is the program that is killed. Its arguments are the broker, the topic and the database.
func consumeIntoDatabase() {
	t := topology.New("crash", repository.UserModule, deadletters.Module)
	records := kafka.AddSpout[repository.User](t, "in")
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).
		Executors(2).Batch(20, time.Millisecond).From(topology.Fields(records, users.ID))
	log.Fatal(local.Run(context.Background(), t, local.Config(keys{
		"in.brokers": os.Args[1], "in.topic": os.Args[2], "in.group": os.Args[2], "in.commit-interval": "100ms", "in.session-timeout": "600ms",
		"database.url": os.Args[3], "boot.timeout": "2m",
	})))
}

func TestKillsAndARestartOfPostgresLeaveExactlyTheRightTable(t *testing.T) {
	t.Parallel()
	const perRound, partitions = 1500, 3
	broker, server := testkafka.Shared(t), postgres.Start(t)
	topic := broker.Topic(t, partitions, nil)
	db, err := repository.Open(repository.Config{URL: server.URL()}, nil, repository.UserSchema())
	require.NoError(t, err)
	defer db.Close()
	table := func(where string, args ...any) (all []repository.User) {
		_ = sqlx.SelectContext(t.Context(), db.Conn(t.Context()), &all, "SELECT * FROM example_users WHERE "+where, args...) // empty in an outage
		return all
	}
	want := map[int64]repository.User{}

	crash.Run(t, crash.Trial{
		Args: []string{broker.Addr, topic.Name, server.URL()},
		Feed: func(round int) {
			var records []*kgo.Record
			for n := round * perRound; n < (round+1)*perRound; n++ {
				user := repository.User{ID: int64(n), Name: fmt.Sprint("row ", n), Email: "a@example.org", Age: round}
				if n%4 == 0 {
					user.ID = int64(n % 400) // rewritten in each round, so that order matters
				}
				want[user.ID] = user
				value, err := json.Marshal(user)
				require.NoError(t, err)
				records = append(records, &kgo.Record{Partition: int32(user.ID % partitions), Value: value})
			}
			topic.Produce(records...)
		},
		Working: func(round int) bool { return len(table("id = $1", round*perRound+1)) > 0 },
		Restart: server.Restart,
		Done: func() bool {
			var committed int64
			for partition := range int32(partitions) {
				committed += topic.Committed(topic.Name, partition)
			}
			return committed == crash.Rounds*perRound
		},
		Within: 150 * time.Millisecond,
	})

	got := map[int64]repository.User{}
	for _, user := range table("true") {
		got[user.ID] = user
	}
	assert.True(t, maps.Equal(want, got), "the table has %d rows of %d, or wrong ones", len(got), len(want))
}
