package app_test

import (
	"context"
	"fmt"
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

func TestNoTopologyIsBadUsage(t *testing.T) {
	t.Parallel()
	assert.Equal(t, 2, app.Run(t.Context(), app.Process{}))
}
