package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/cli"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
)

func TestMain(m *testing.M) { cli.Main(m, map[string]func(){"live-rules": main}) }

func TestScripts(t *testing.T) {
	t.Parallel()
	cli.Scripts(t)
}

// A program runs the example's commands in one folder, with the same keys.
type program struct {
	t    *testing.T
	dir  string
	keys []string
}

func (p program) start(args ...string) *cli.Process {
	return cli.Start(p.t, p.dir, "live-rules", append(args, p.keys...)...)
}

func withEachSource(t *testing.T, test func(*testing.T, program)) {
	t.Parallel()
	t.Run("file", func(t *testing.T) { t.Parallel(); test(t, program{t: t, dir: t.TempDir()}) })
	t.Run("zookeeper", func(t *testing.T) {
		t.Parallel()
		test(t, program{t, t.TempDir(), []string{
			"--zookeeper.servers=" + zktest.Addr(t), "--rules.root=" + zktest.Root(),
			"--zookeeper.session-timeout=1m", "--zookeeper.call-timeout=1m", "--boot.timeout=5m",
		}})
	})
}

func under21(t *testing.T) string {
	path, err := filepath.Abs("under-21.yaml")
	require.NoError(t, err)
	return path
}

func TestTheSampleKeepsRunningAndShowsEachChange(t *testing.T) {
	withEachSource(t, func(t *testing.T, p program) {
		run := p.start()
		run.Await("Dogwood, aged 18, is kept")

		p.start("rules", "put", under21(t)).Exits(0)
		run.Await("Dogwood, aged 18, is dropped")

		p.start("rules", "delete", "rule/filter/all-under-21").Exits(0)
		run.Until(func() bool { return strings.Count(run.Output(), "Dogwood, aged 18, is kept") == 2 })
		assert.NotContains(t, run.Output(), "Hazel, aged 23, is dropped")
		run.Signal(os.Interrupt)
		run.Exits(0)
	})
}

func TestRowsAppendedAfterAChangeMeetTheNewRules(t *testing.T) {
	withEachSource(t, func(t *testing.T, p program) {
		input, err := os.Create(filepath.Join(p.dir, "users.csv"))
		require.NoError(t, err)
		defer input.Close()
		stored := func() (ids string) {
			_ = cli.Query(filepath.Join(p.dir, "users.db"), "SELECT id FROM example_users ORDER BY id", func(id string) { ids += id })
			return ids
		}
		fmt.Fprint(input, "id,name,email,age\n1,a,a@example.com,19\n")
		run := p.start("--input.path=users.csv", "--input.follow", "--database.file=users.db")
		run.Until(func() bool { return stored() == "1" })

		p.start("rules", "refresh", under21(t)).Exits(0)
		run.Await(`"version":2`)
		fmt.Fprint(input, "2,b,b@example.com,19\n3,c,c@example.com,21\n")
		run.Until(func() bool { return strings.Contains(stored(), "3") })
		run.Signal(os.Interrupt)
		run.Exits(0)
		assert.Equal(t, "13", stored())
	})
}
