package app_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology"
)

func ExampleRun() {
	process := app.Process{Args: []string{"--in.words", "hello,world"}, Stdout: os.Stdout}
	status := app.Run(context.Background(), process, words("words"))
	fmt.Println("status", status)
	// Output:
	// HELLO WORLD
	// status 0
}

// numberedLetters is a store of letters 1 to n.
type numberedLetters struct {
	deadletter.Store
	n int64
}

func (s numberedLetters) List(_ context.Context, filter deadletter.Filter) ([]deadletter.Letter, error) {
	var letters []deadletter.Letter
	for id := filter.AfterID + 1; id <= s.n && len(letters) < filter.Limit; id++ {
		letters = append(letters, deadletter.Letter{ID: id, Payload: "\x1b[2J" + strings.Repeat("é", 500)})
	}
	return letters, nil
}

func run(t *testing.T, module *di.Module, args ...string) (status int, output string) {
	t.Helper()
	tp := topology.New("t", module)
	topology.AddSpout[*wordSpout](tp, "in", newWordSpout).With(di.Config("in", wordConfig{}))
	var out strings.Builder
	file := filepath.Join(t.TempDir(), "unused.db")
	status = app.Run(t.Context(), app.Process{Args: append(args, "--database.file", file), Stdout: &out, Stderr: &out}, tp)
	assert.NoFileExists(t, file)
	return status, out.String()
}

func TestAModulesOwnStoreIsListedPageByPage(t *testing.T) {
	t.Parallel()
	module := di.NewModule("own", di.Provide(func() deadletter.Store { return numberedLetters{n: 2500} }, di.IfMissing()))
	status, output := run(t, module, "dead-letters", "list", "--json")
	require.Zero(t, status, output)
	assert.Equal(t, 2500, strings.Count(output, "\n"))

	_, output = run(t, module, "dead-letters", "list", "--limit=1200")
	assert.Equal(t, 1200, strings.Count(output, "…\n"))
	assert.NotContains(t, output, "\x1b")
}

func TestAModuleCannotTakeACommandsName(t *testing.T) {
	t.Parallel()
	status, output := run(t, di.NewModule("m", di.Attach(func(ops.Program) *cobra.Command { return &cobra.Command{Use: "check"} })))
	assert.Equal(t, 2, status)
	assert.Contains(t, output, `attaches the command "check"`)
}

func TestAFailureThatRepeatsIsLoggedAFewTimesAndCounted(t *testing.T) {
	t.Parallel()
	const failures = 500
	var log strings.Builder
	args := []string{"--database.file", filepath.Join(t.TempDir(), "letters.db")}
	tp := topology.New("t")
	in := topology.AddSpoutFunc(tp, "in", func(_ context.Context, out *topology.Source[int]) error {
		for i := range failures {
			out.Emit(i, 0)
		}
		return io.EOF
	})
	topology.AddSinkFunc(tp, "out", func(context.Context, []int) error { return topology.Reject(errors.New("is refused")) }).From(topology.Shuffle(in))
	require.Equal(t, 3, app.Run(t.Context(), app.Process{Args: args, Stderr: &log}, tp), log.String())

	logged, unlogged := 0, 0
	for line := range strings.Lines(log.String()) {
		var entry struct {
			Msg, Error string
			Unlogged   int
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "dead letter" {
			logged, unlogged = logged+strings.Count(entry.Error, "is refused"), unlogged+entry.Unlogged
		}
	}
	assert.Less(t, logged, failures/10)
	assert.Equal(t, failures, logged+unlogged)
}

func TestNoTopologyIsBadUsage(t *testing.T) {
	t.Parallel()
	assert.Equal(t, 2, app.Run(t.Context(), app.Process{}))
}
