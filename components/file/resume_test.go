package file_test

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

// resuming adds resume, on SQLite unless config has a URL.
func resuming(t *testing.T, config keys) keys {
	return with(config, keys{"input.resume": "true", "database.file": filepath.Join(t.TempDir(), "test.db")})
}

func with(config, more keys) keys {
	all := maps.Clone(config)
	maps.Copy(all, more)
	return all
}

// onBothDatabases gives test the keys that resume path.
func onBothDatabases(t *testing.T, test func(t *testing.T, path string, config keys)) {
	for name, url := range map[string]func(testing.TB) string{"SQLite": func(testing.TB) string { return "" }, "Postgres": postgres.URL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := temp(t, "a.csv", header+someUsers(1, 3))
			test(t, path, resuming(t, keys{"input.path": path, "database.url": url(t)}))
		})
	}
}

func openDatabase(t *testing.T, config keys, schemas ...repository.Schema) *repository.DB {
	t.Helper()
	db, err := repository.Open(repository.Config{URL: config["database.url"], File: config["database.file"]}, nil, schemas...)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestResumeReadsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, path string, config keys) {
		add(t, path, "bad\n")
		assert.Equal(t, ids(1, 3), idsOf(read[repository.User](t, config)))
		again := read[repository.User](t, config)
		assert.Empty(t, again.got())
		assert.Empty(t, again.letters.Letters())

		add(t, path, someUsers(4, 5)+"bad\n")
		more := read[repository.User](t, config)
		assert.Equal(t, ids(4, 5), idsOf(more))
		assert.Contains(t, more.letters.Letters()[0].Error, "line 8")
	})
}

func TestResumeWorksInPackedFiles(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv.gz", gzipped(t, header+someUsers(1, 3)))
	config := resuming(t, keys{"input.path": path})
	read[repository.User](t, config)
	add(t, path, gzipped(t, someUsers(4, 5)))
	assert.Equal(t, ids(4, 5), idsOf(read[repository.User](t, config)))
}

func TestResumeRefusesAReplacedOrTruncatedFile(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, path string, config keys) {
		read[repository.User](t, config)
		for _, text := range []string{"", header + someUsers(1, 2), strings.Replace(header+someUsers(1, 3), "User 2", "User X", 1), header + someUsers(4, 9)} {
			write(t, path, text)
			for _, follow := range []string{"false", "true"} {
				j := start[repository.User](t, with(config, keys{"input.follow": follow}))
				assert.ErrorContains(t, j.wait(), "could skip rows: run once with --input.start-over")
				assert.Empty(t, j.got())
			}
		}
		assert.Equal(t, ids(4, 9), idsOf(read[repository.User](t, with(config, keys{"input.start-over": "true"}))))
		assert.Empty(t, read[repository.User](t, config).got())
	})
}

func TestResumeRefusesASecondReader(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, path string, config keys) {
		first := start[repository.User](t, with(config, keys{"input.follow": "true", "input.lease": "15s"}))
		first.await(t, 3)
		second := start[repository.User](t, config)
		assert.ErrorContains(t, second.wait(), path+" is already being read with input.resume, by process")
		assert.Empty(t, second.got())

		other := with(config, keys{"input.path": temp(t, "b.csv", header+someUsers(8, 9))})
		assert.Equal(t, ids(8, 9), idsOf(read[repository.User](t, other)), "another file is free")
		require.NoError(t, first.stop())
	})
}

func TestAReaderThatHasLostItsLeaseStops(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, _ string, config keys) {
		j := start[repository.User](t, with(config, keys{"input.follow": "true", "input.lease": "100ms"}))
		j.await(t, 3)
		_, err := openDatabase(t, config).Conn(t.Context()).ExecContext(t.Context(), "UPDATE upspout_file_readers SET owner = 'another'")
		require.NoError(t, err)
		assert.ErrorContains(t, j.wait(), "another process has taken over")
	})
}

// holder never lets the row with id 4 be acked.
type holder struct{ seen chan int64 }

func (h holder) Execute(_ context.Context, user repository.User, out *topology.Emitter[int]) error {
	if user.ID == 4 {
		out.Hold()
	}
	h.seen <- user.ID
	return nil
}

func TestThePositionNeverPassesAnUnackedRow(t *testing.T) {
	t.Parallel()
	path := temp(t, "a.csv", header+someUsers(1, 3))
	config := resuming(t, keys{"input.path": path})
	bolt := holder{make(chan int64, 10)}
	top := topology.New("test")
	topology.AddBolt[holder](top, "hold", func() holder { return bolt }).From(topology.Shuffle(file.AddSpout[repository.User](top, "input")))
	stop, _ := launch(t, top, with(config, keys{"input.follow": "true", "input.lease": "1s", "engine.drain-timeout": "300ms"}), new(topologytest.MemoryStore))
	awaitRow := func(id int64) {
		for <-bolt.seen != id {
			continue
		}
	}
	awaitRow(3)
	db := openDatabase(t, config).Conn(t.Context())
	require.Eventually(t, func() bool {
		var offset int
		return db.QueryRowxContext(t.Context(), "SELECT text_offset FROM upspout_file_positions").Scan(&offset) == nil && offset > 0
	}, patience, 10*time.Millisecond)
	add(t, path, someUsers(4, 5))
	awaitRow(5)
	add(t, path, someUsers(6, 6))
	awaitRow(6)
	_ = stop() // the drain can't finish

	assert.Equal(t, ids(4, 6), idsOf(read[repository.User](t, config)))
}
