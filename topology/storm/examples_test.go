package storm_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/postgres"
)

// A binary is one of the examples, as a plain "go build" makes it.
type binary string

func example(t *testing.T, name string) binary {
	t.Helper()
	cluster(t)
	path := filepath.Join(t.TempDir(), name)
	execute(t, exec.Command("go", "build", "-o", path, "github.com/upspout/upspout/examples/"+name))
	return binary(path)
}

// execute returns the standard output of a command, which must succeed.
func execute(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return string(out)
}

// run runs the example on a machine without Java, or anything else on its PATH.
func (b binary) run(t *testing.T, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(b), append(args, "--boot.timeout", patience.String())...)
	cmd.Dir, cmd.Env = filepath.Dir(string(b)), []string{}
	return execute(t, cmd)
}

func (b binary) submit(t *testing.T, args ...string) *job {
	t.Helper()
	j := newJob(t, filepath.Base(string(b)))
	b.run(t, append([]string{"storm", "submit", "--name", j.Name}, args...)...)
	return j
}

func TestParallelismHasTwoWorkersTenExecutorsTwelveTasksAndTwoContainers(t *testing.T) {
	t.Parallel()
	program := example(t, "parallelism")

	j := program.submit(t, "--database.url", postgres.URL(t), "--binary", string(program))
	j.AwaitLog("task finished", 10)

	workers, executors, tasks := map[int32]bool{}, map[string]int{}, map[string]int{}
	for _, executor := range j.Info().Executors {
		if !executor.System() {
			workers[executor.Port] = true
			executors[executor.Component]++
			tasks[executor.Component] += executor.Tasks()
		}
	}
	assert.Len(t, workers, 2)
	assert.Equal(t, map[string]int{"T1": 2, "T2": 2, "T3": 6}, executors)
	assert.Equal(t, map[string]int{"T1": 2, "T2": 4, "T3": 6}, tasks)
	assert.Regexp(t, j.Name+` +ACTIVE +2 +10 +12 `, program.run(t, "storm", "list"))
	assert.Equal(t, 2, strings.Count(j.Log(), "container booted"))
	for _, worker := range j.Workers() {
		assert.Len(t, worker.Children, 1, "a worker has one Go process")
	}
}

func TestAJobRunsOnStorm(t *testing.T) {
	t.Parallel()
	program, url := example(t, "jobs"), postgres.URL(t)

	j := program.submit(t, "--database.url", url, "--storm.workers", "2")

	for _, id := range []string{"bill", "send", "revenue"} {
		program.run(t, "jobs", "run", id, "--wait", "--database.url", url)
		assert.Contains(t, program.run(t, "jobs", "history", id, "--json", "--database.url", url), `"state":"succeeded"`)
	}
	eventually(t, "a trigger has fired by itself", func() bool {
		return strings.Contains(program.run(t, "jobs", "history", "backlog", "--json", "--database.url", url), `"state":"succeeded"`)
	})
	assert.Len(t, j.Workers(), 2)
}

func TestSubmitRefusesABinaryForAnotherSystemOrOfAnotherProgram(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module other\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600))
	for system, want := range map[string]string{"windows": "is built for windows/", "linux": "is the program other"} {
		build := exec.Command("go", "build", "-o", system)
		build.Dir, build.Env = dir, append(os.Environ(), "GOOS="+system, "GOWORK=off")
		execute(t, build)

		_, err := command("greeter", nil, "submit", "--dry-run", "--binary", filepath.Join(dir, system))

		assert.ErrorContains(t, err, want)
	}
}
