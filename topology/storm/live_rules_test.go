package storm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/internal/testenv/postgres"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
)

func TestARuleChangeReachesBothWorkers(t *testing.T) {
	t.Parallel()
	program, url := example(t, "live-rules"), postgres.URL(t)
	keys := []string{"--zookeeper.servers", zktest.Start(t).Addr, "--zookeeper.session-timeout=2m", "--zookeeper.call-timeout=2m"}
	under21, err := filepath.Abs("../../examples/live-rules/under-21.yaml")
	require.NoError(t, err)
	input, err := os.Create(filepath.Join(t.TempDir(), "users.csv"))
	require.NoError(t, err)
	defer input.Close()

	// So many users of one age that every filter task gets some.
	const each = 200
	arrive := func(age int) {
		for i := range each {
			fmt.Fprintf(input, "%d,name,user@example.com,%d\n", 1000*age+i, age)
		}
	}
	stored := func(age int) (n int) {
		// The table is missing until a worker has booted.
		_ = cli.Query(url, fmt.Sprint("SELECT id FROM example_users WHERE age = ", age), func(string) { n++ })
		return n
	}
	fmt.Fprintln(input, "id,name,email,age")
	arrive(19)
	j := program.submit(t, append(keys, "--database.url", url, "--storm.workers=2", "--input.path", input.Name(), "--input.follow")...)
	eventually(t, "the first users are stored", func() bool { return stored(19) == each })
	j.AwaitLog("rules in force", 2)

	program.run(t, append([]string{"rules", "put", under21}, keys...)...)
	j.AwaitLog("rules in force", 4)
	arrive(20)
	arrive(21)
	eventually(t, "the last users are stored", func() bool { return stored(21) == each })

	assert.Zero(t, stored(20))
	ports := map[int32]bool{}
	for _, executor := range j.Info().Executors {
		if executor.Component == "filter" {
			ports[executor.Port] = true
		}
	}
	assert.Len(t, ports, 2, "both workers filter")
}
