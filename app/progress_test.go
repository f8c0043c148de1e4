//go:build unix

package app_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/internal/testenv"
	"github.com/upspout/upspout/topology"
)

// trickle is a source of a known size that gives a tuple every few milliseconds, until it is told to end.
type trickle struct {
	done atomic.Int64
	end  atomic.Bool
}

func (s *trickle) Next(_ context.Context, out *topology.Source[int64]) error {
	if s.end.Load() {
		return io.EOF
	}
	time.Sleep(5 * time.Millisecond)
	out.Emit(s.done.Add(1), 0)
	return nil
}

func (s *trickle) Progress() (done, total int64) { return s.done.Load(), 100_000 }

func onTerminal() (from, to *os.File, err error) {
	if from, to, err = pty.Open(); err == nil {
		err = pty.Setsize(from, &pty.Winsize{Rows: 24, Cols: 90})
	}
	return from, to, err
}

// watch runs a trickle with standard error on a file that connect makes, until enough says so. It returns the output.
func watch(t *testing.T, connect func() (from, to *os.File, err error), process app.Process, enough func(output string, tuples int64) bool) string {
	t.Helper()
	from, to, err := connect()
	require.NoError(t, err)
	defer from.Close()
	var output testenv.Output
	var background sync.WaitGroup
	background.Go(func() { _, _ = io.Copy(&output, from) }) // a terminal ends with an error

	source, tp := new(trickle), topology.New("t")
	in := topology.AddSpout[*trickle](tp, "in", func() *trickle { return source })
	topology.AddSinkFunc(tp, "out", func(context.Context, []int64) error { return nil }).From(topology.Shuffle(in))
	process.Stderr, process.Args = to, append(process.Args, "--database.file", filepath.Join(t.TempDir(), "unused.db"))
	background.Go(func() {
		defer to.Close()
		assert.Zero(t, app.Run(t.Context(), process, tp))
	})
	assert.Eventually(t, func() bool { return enough(output.String(), source.done.Load()) }, 3*time.Minute, 10*time.Millisecond)
	source.end.Store(true)
	background.Wait()
	return output.String()
}

func TestATerminalShowsProgressAndIsLeftClean(t *testing.T) {
	t.Parallel()
	status := regexp.MustCompile(`\r(\[=*> *\] +\d+%  \d+:\d\d  \d+/s  \d+ read  \d+ acked  [\d:]+ left *)\r`)

	output := watch(t, onTerminal, app.Process{}, func(output string, _ int64) bool { return status.MatchString(output) })

	require.Regexp(t, status, output)
	assert.Len(t, status.FindStringSubmatch(output)[1], 90)
	assert.NotContains(t, output, "  0:00  ", "the first second is quiet")
	assert.Contains(t, output, "\r"+strings.Repeat(" ", 90)+"\r\r\nCOMPONENT", "the line is erased before the summary")
}

func TestThereIsNoProgressWhereNobodyWantsIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		connect func() (from, to *os.File, err error)
		process app.Process
	}{
		"redirected":      {os.Pipe, app.Process{Args: []string{"--log.format=console"}}},
		"a dumb terminal": {onTerminal, app.Process{Environ: []string{"TERM=dumb"}}},
		"turned off":      {onTerminal, app.Process{Args: []string{"--log.progress=false"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := watch(t, c.connect, c.process, func(_ string, tuples int64) bool { return tuples > 300 }) // over 1.5 s

			assert.Contains(t, output, "COMPONENT")
			assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f]`, strings.ReplaceAll(output, "\r\n", "\n"))
		})
	}
}
