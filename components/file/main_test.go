package file_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/crash"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
	"github.com/upspout/upspout/topology/topologytest"
)

const (
	patience = 2 * time.Minute
	header   = "id,name,email,age\n"
)

func TestMain(m *testing.M) {
	crash.Main(followIntoDatabase)
	goleak.VerifyTestMain(m)
}

type keys = map[string]string

// someUsers returns a row for each id from first to last.
func someUsers(first, last int) string {
	var text strings.Builder
	for id := first; id <= last; id++ {
		fmt.Fprintf(&text, "%d,User %[1]d,u%[1]d@example.org,30\n", id)
	}
	return text.String()
}

func ids(first, last int) (all []int64) {
	for id := first; id <= last; id++ {
		all = append(all, int64(id))
	}
	return all
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func temp(t *testing.T, name, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), name), text)
}

func add(t *testing.T, path, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(t, err)
	_, err = f.WriteString(text)
	require.NoError(t, errors.Join(err, f.Close()))
}

// job is a run of a file spout into a sink that keeps what it gets.
type job[T any] struct {
	letters topologytest.MemoryStore
	stop    func() error // stops the run, and returns what wait would
	wait    func() error

	mu   sync.Mutex
	rows []T
}

func (j *job[T]) Write(_ context.Context, batch []T) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.rows = append(j.rows, batch...)
	return nil
}

func (j *job[T]) got() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.rows)
}

func (j *job[T]) await(t *testing.T, n int) {
	t.Helper()
	require.Eventually(t, func() bool { return len(j.got()) >= n }, patience, 5*time.Millisecond)
}

func idsOf(j *job[repository.User]) (all []int64) {
	for _, user := range j.got() {
		all = append(all, user.ID)
	}
	return all
}

// start runs a spout with three tasks, of which only one may read.
func start[T any](t *testing.T, config keys, opts ...file.SpoutOption) *job[T] {
	j := new(job[T])
	top := topology.New("test")
	topology.AddSink[*job[T]](top, "keep", func() *job[T] { return j }).From(topology.Shuffle(file.AddSpout[T](top, "input", opts...).Tasks(3)))
	j.stop, j.wait = launch(t, top, config, &j.letters)
	return j
}

func launch(t *testing.T, top *topology.Topology, config keys, letters deadletter.Store) (stop, wait func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- local.Run(ctx, top, local.Config(config), local.Logger(zap.NewNop()), local.With(di.Provide(func() deadletter.Store { return letters })))
	}()
	wait = sync.OnceValue(func() error { return <-ended })
	stop = func() error { cancel(); return wait() }
	t.Cleanup(func() { _ = stop() })
	return stop, wait
}

// read runs a spout to its end.
func read[T any](t *testing.T, config keys, opts ...file.SpoutOption) *job[T] {
	t.Helper()
	j := start[T](t, config, opts...)
	require.NoError(t, j.wait())
	return j
}
