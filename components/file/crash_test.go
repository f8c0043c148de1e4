package file_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/internal/testenv/crash"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

// followIntoDatabase is the program that is killed. Its arguments are the input, the database and a file for a copy.
func followIntoDatabase() {
	t := topology.New("crash", repository.UserModule, deadletters.Module)
	rows := file.AddSpout[repository.User](t, "input")
	topology.AddSink[*users.StoreBolt](t, "store", users.NewStoreBolt).
		Executors(2).Batch(50, time.Millisecond).From(topology.Fields(rows, users.ID))
	file.AddSink[repository.User](t, "copy").Executors(2).From(topology.Shuffle(rows))
	log.Fatal(local.Run(context.Background(), t, local.Config(keys{
		"input.path": os.Args[1], "input.follow": "true", "input.resume": "true", "input.lease": "100ms",
		"database.url": os.Args[2], "boot.timeout": "2m", "copy.path": os.Args[3],
	})))
}

func TestKillsAndARestartOfPostgresLeaveExactlyTheRightTable(t *testing.T) {
	t.Parallel()
	const perRound = 3000
	server := postgres.Start(t)
	db := openDatabase(t, keys{"database.url": server.URL()}, repository.UserSchema()).Conn(t.Context())
	path, copied := temp(t, "a.csv", header), temp(t, "copy.csv", "")
	want, written := map[int64]repository.User{}, map[repository.User]bool{}
	table := func(where string, args ...any) (all []repository.User) {
		_ = sqlx.SelectContext(t.Context(), db, &all, "SELECT * FROM example_users WHERE "+where, args...) // empty in an outage
		return all
	}

	crash.Run(t, crash.Trial{
		Args: []string{path, server.URL(), copied},
		Feed: func(round int) {
			var text strings.Builder
			for n := round * perRound; n < (round+1)*perRound; n++ {
				user := repository.User{ID: int64(n), Name: fmt.Sprint("row ", n), Email: "a@example.org", Age: round}
				if n%3 == 0 {
					user.ID = -int64(n % 500) // rewritten in each round, so that order matters
				}
				want[user.ID], written[user] = user, true
				fmt.Fprintf(&text, "%d,%s,%s,%d\n", user.ID, user.Name, user.Email, user.Age)
			}
			add(t, path, text.String())
		},
		Working: func(round int) bool { return len(table("id = $1", round*perRound+1)) > 0 },
		Restart: server.Restart,
		Done: func() bool {
			var offset int64
			info, err := os.Stat(path)
			require.NoError(t, err)
			return sqlx.GetContext(t.Context(), db, &offset, "SELECT text_offset FROM upspout_file_positions") == nil && offset == info.Size()-1
		},
		Within: 60 * time.Millisecond,
	})

	got := map[int64]repository.User{}
	for _, user := range table("true") {
		got[user.ID] = user
	}
	assert.True(t, maps.Equal(want, got), "the table has %d rows of %d, or wrong ones", len(got), len(want))

	j, distinct := read[repository.User](t, keys{"input.path": copied}), map[repository.User]bool{}
	for _, user := range j.got() {
		distinct[user] = true
	}
	assert.True(t, maps.Equal(written, distinct), "the file sink has %d rows of %d, or torn ones", len(distinct), len(written))
	assert.Empty(t, j.letters.Letters())
}
