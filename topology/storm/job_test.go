package storm_test

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/remote"
	stormenv "github.com/upspout/upspout/internal/testenv/storm"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// A program builds a topology, here and again in each worker. It gives the topology its key in programs as a name.
type program func(name string) *topology.Topology

// programs returns all that this test binary can run as a worker.
func programs() map[string]program {
	all := map[string]program{"queueLedger": queueLedger, "sources": sources}
	maps.Copy(all, submitPrograms())
	maps.Copy(all, workerPrograms())
	return all
}

// loggedLetters is the store of the programs that bring none.
var loggedLetters = di.NewModule("logged letters",
	di.Provide(func(log *zap.Logger) deadletter.Store { return letterLog{log: log} }, di.IfMissing()),
)

type letterLog struct {
	deadletter.Store
	log *zap.Logger
}

func (l letterLog) Put(_ context.Context, letters []deadletter.Letter) error {
	for _, letter := range letters {
		l.log.Info("stored a dead letter", zap.Any("letter", letter))
	}
	return nil
}

func programSpec(values *binding.Values) wiring.Spec {
	return wiring.Spec{Config: values, Options: []di.Option{di.Import(loggedLetters)}}
}

func runWorker(worker *remote.Worker) (err error) {
	spec := programSpec(worker.Config)
	if spec.Logger, err = zap.NewDevelopment(zap.IncreaseLevel(zap.InfoLevel), zap.AddStacktrace(zap.FatalLevel)); err != nil {
		return err
	}
	return worker.Run(context.Background(), spec, programs()[worker.Topology](worker.Topology))
}

// command runs a subcommand of "storm" for a program with these configuration keys, and returns what it prints.
func command(key string, settings map[string]string, args ...string) (string, error) {
	cmd := storm.Engine().Command(remote.Program{
		Topologies: []*topology.Topology{programs()[key](key)},
		Spec:       func(*cobra.Command) (wiring.Spec, error) { return programSpec(binding.Map(settings)), nil },
	})
	var out strings.Builder
	cmd.SetOut(&out)
	cmd.SetArgs(args)
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := cmd.ExecuteContext(ctx)
	return out.String(), err
}

// A job is a topology on the cluster, under a name of its own. It is killed when the test ends.
type job struct {
	Name   string
	Nimbus *nimbus.Client // not for concurrent use
	t      *testing.T
}

// newJob reserves a name.
func newJob(t *testing.T, prefix string) *job {
	t.Helper()
	j := &job{Name: prefix + "-" + rand.Text()[:6], Nimbus: dial(t), t: t}
	t.Cleanup(func() {
		if t.Failed() {
			log := j.Log()
			t.Logf("the end of the workers' logs of %s:\n%s", j.Name, log[max(0, len(log)-6000):])
		}
		if err := j.Nimbus.Kill(context.Background(), j.Name, 0); !errors.Is(err, nimbus.ErrNotAlive) {
			require.NoError(t, err)
		}
	})
	return j
}

// submit starts a program. Its settings are configuration keys, such as storm.workers and storm.set.topology.debug.
func submit(t *testing.T, key string, settings map[string]string, flags ...string) *job {
	t.Helper()
	j := newJob(t, key)
	_, err := command(key, settings, append([]string{"submit", "--name", j.Name}, flags...)...)
	require.NoError(t, err)
	return j
}

// Log returns what its workers have logged.
func (j *job) Log() string { return cluster(j.t).WorkerLog(j.Name) }

// Workers returns its running workers.
func (j *job) Workers() []stormenv.Worker { return cluster(j.t).Workers(j.Name) }

// Info returns what Nimbus knows of it.
func (j *job) Info() nimbus.Info {
	j.t.Helper()
	info, err := j.Nimbus.Info(j.t.Context(), j.Name)
	require.NoError(j.t, err)
	return info
}

// Errors returns Storm's error list, as one text.
func (j *job) Errors() string {
	var all strings.Builder
	for component, reports := range j.Info().Errors {
		for _, report := range reports {
			all.WriteString(component + ": " + report.Text + "\n")
		}
	}
	return all.String()
}

// AwaitLog returns once its workers have logged text n times.
func (j *job) AwaitLog(text string, n int) {
	j.t.Helper()
	eventually(j.t, "the log says "+text, func() bool { return strings.Count(j.Log(), text) >= n })
}
