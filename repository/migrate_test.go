package repository_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/repository"
)

const bootVariable = "UPSPOUT_TEST_BOOT"

func migration(statements string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("-- +goose Up\n" + statements)}
}

// countingSchema leaves a count of 1 only if each migration runs once.
func countingSchema() repository.Schema {
	files := fstest.MapFS{}
	for dialect, how := range map[string]string{"postgres": "CONCURRENTLY", "sqlite": ""} {
		files["db/"+dialect+"/1_create.sql"] = migration(itemsTable + "\nINSERT INTO example_items VALUES ('runs', 0);")
		files["db/"+dialect+"/2_count.sql"] = migration("UPDATE example_items SET count = count + 1;")
		if os.Getenv("UPSPOUT_TEST_DATABASE_URL") != "" {
			how = "" // it would wait for the transactions of other tests
		}
		files["db/"+dialect+"/3_index.sql"] = migration(
			"-- +goose NO TRANSACTION\nCREATE INDEX " + how + " example_counts ON example_items (count);")
	}
	return repository.Schema{Name: "counting", Files: files}
}

// bootAsChild says that it is ready, and boots once its input ends.
func bootAsChild() error {
	url, file, _ := strings.Cut(os.Getenv(bootVariable), " ")
	db, err := repository.Open(repository.Config{URL: url, File: file}, nil, countingSchema(), repository.UserSchema())
	if err != nil {
		return err
	}
	defer db.Close()
	fmt.Println()
	if _, err := io.ReadAll(os.Stdin); err != nil {
		return err
	}
	return db.Start(context.Background())
}

func bootTogether(t *testing.T, config repository.Config) {
	t.Helper()
	var children []*exec.Cmd
	var inputs []io.Closer
	for range 4 {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), bootVariable+"="+config.URL+" "+config.File, "GORACE=atexit_sleep_ms=0")
		child.Stderr = new(strings.Builder)
		input, err := child.StdinPipe()
		require.NoError(t, err)
		output, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		_, err = output.Read(make([]byte, 1))
		require.NoError(t, err)
		children, inputs = append(children, child), append(inputs, input)
	}
	for _, input := range inputs {
		require.NoError(t, input.Close())
	}
	for _, child := range children {
		require.NoError(t, child.Wait(), child.Stderr)
	}
	items := newRepository[item](t, dbtest.Open(t, config, countingSchema()), "example_items")
	require.Equal(t, []item{{"runs", 1}}, all(t, items))
}

func TestProcessesThatBootTogetherRunEachMigrationOnce(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, bootTogether)
}

func TestALaterVersionAppliesOnlyItsNewMigrations(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		_, items := openItems(t, config)
		require.NoError(t, items.Save(t.Context(), item{"a", 1}))

		later := dbtest.Schema(itemsTable)
		later.Files.(fstest.MapFS)["2_double.sql"] = migration("UPDATE example_items SET count = 2 * count;")
		for _, schema := range []repository.Schema{later, later, dbtest.Schema(itemsTable)} {
			items = newRepository[item](t, dbtest.Open(t, config, schema), "example_items")
			require.Equal(t, []item{{"a", 2}}, all(t, items))
		}
	})
}

func TestABootWithNothingToMigrateDoesNotWaitForTheLock(t *testing.T) {
	t.Parallel()
	config := repository.Config{URL: postgres.URL(t)}
	first := dbtest.Open(t, config, repository.UserSchema())
	require.NoError(t, first.InTx(t.Context(), func(ctx context.Context) error {
		_, err := first.Conn(ctx).ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('upspout_migrations'), hashtext(current_schema()))")
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		return dbtest.Open(t, config, repository.UserSchema()).Start(ctx)
	}))
}

func TestMigrationsOfASchemaLaterInTheSearchPathDoNotCount(t *testing.T) {
	t.Parallel()
	address := postgres.Start(t).URL()
	public := dbtest.Open(t, repository.Config{URL: address}, repository.UserSchema())
	dbtest.Exec(t, public, "CREATE SCHEMA tenant")

	tenant := dbtest.Open(t, repository.Config{URL: address + "&search_path=tenant,public"}, repository.UserSchema())
	dbtest.Exec(t, tenant, "SELECT FROM tenant.example_users")
}

func TestABrokenMigrationEndsTheBootAndNamesItsFile(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, config repository.Config) {
		db := dbtest.Open(t, config, dbtest.Schema("DELETE FROM example_missing;"))
		items := newRepository[item](t, db, "example_items")
		err := db.Start(t.Context())
		require.ErrorContains(t, err, `migrations "test": 1_test.sql`)
		require.False(t, fault.IsTransient(err))
		require.True(t, fault.IsTransient(items.Save(t.Context(), item{})), "the data is not at fault")
	})
}

func TestBadSchemasAreRefused(t *testing.T) {
	t.Parallel()
	_, err := repository.Open(repository.Config{}, nil, repository.Schema{Name: "a; b", Files: fstest.MapFS{}})
	require.ErrorContains(t, err, "lower-case letters")
	_, err = repository.Open(repository.Config{}, nil, dbtest.Schema(""), dbtest.Schema(""))
	require.ErrorContains(t, err, `two modules call their migrations "test"`)

	onlySQLite := repository.Schema{Name: "half", Files: fstest.MapFS{"sqlite/1_a.sql": migration(itemsTable)}}
	err = dbtest.Open(t, repository.Config{URL: postgres.URL(t)}, onlySQLite).Start(t.Context())
	require.ErrorContains(t, err, "postgres/00001_create.sql")
}

func TestSQLiteIsOpenedWhenFirstNeededAndTheLogSaysSo(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "odd #?% name", "upspout.db")
	core, logs := observer.New(zap.InfoLevel)
	db, err := repository.Open(repository.Config{File: file}, zap.New(core))
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.Check(t.Context()))
	require.NoDirExists(t, filepath.Dir(file))
	require.Zero(t, logs.Len())

	dbtest.Exec(t, db, itemsTable)
	require.NoError(t, db.Check(t.Context()))
	require.FileExists(t, file)
	require.Equal(t, 1, logs.FilterMessageSnippet("using SQLite").FilterField(zap.String("file", file)).Len())
}

func TestAFileThatIsNoDatabaseEndsTheBoot(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("notes\n", 100)), 0o600))
	db, _ := openItems(t, repository.Config{File: file})
	err := db.Start(t.Context())
	require.ErrorContains(t, err, "cannot open the SQLite file "+file)
	require.False(t, fault.IsTransient(err))
}
