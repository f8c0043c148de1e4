package storm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/di"
	stormenv "github.com/upspout/upspout/internal/testenv/storm"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/repository/deadletters"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

type greeting struct {
	Text     string
	Password string
}

// greeter logs its configuration and its activations, and emits a number every few milliseconds.
func greeter(name string) *topology.Topology {
	t := topology.New(name, di.NewModule("greeter", di.Config("greeting", greeting{})))
	numbers := topology.AddSpout[topology.SpoutFunc[int]](t, "numbers", func(g greeting, log *zap.Logger) topology.SpoutFunc[int] {
		log.Info(fmt.Sprintf("greeting is %s, with a password of %d bytes", g.Text, len(g.Password)))
		var active context.Context
		return func(ctx context.Context, out *topology.Source[int]) error {
			if active != ctx {
				active = ctx
				log.Info("reading begins")
				context.AfterFunc(ctx, func() { log.Info("reading pauses") })
			}
			time.Sleep(20 * time.Millisecond)
			out.Emit(1, 0)
			return nil
		}
	})
	topology.AddSinkFunc(t, "drain", discard[int]).Tasks(3).From(topology.Shuffle(numbers))
	return t
}

func discard[T any](context.Context, []T) error { return nil }

// idle returns a program whose tuples are of type T.
func idle[T any](modules ...*di.Module) program {
	return func(name string) *topology.Topology {
		t := topology.New(name, modules...)
		source := topology.AddSpoutFunc(t, "source", func(context.Context, *topology.Source[T]) error { return nil })
		topology.AddSinkFunc(t, "drain", discard[T]).From(topology.Shuffle(source))
		return t
	}
}

func copyFile(name string) *topology.Topology {
	t := topology.New(name)
	file.AddSink[repository.User](t, "output").From(topology.Shuffle(file.AddSpout[repository.User](t, "input")))
	return t
}

func submitPrograms() map[string]program {
	users := di.NewModule("user service", di.Import(repository.UserModule),
		di.Service("users", func(users repository.UserRepository) repository.UserRepository { return users }, di.As[any]()))
	return map[string]program{
		"greeter":     greeter,
		"files":       copyFile,
		"channel":     idle[struct{ Reply chan int }](),
		"unexported":  idle[struct{ Inner struct{ hidden int } }](),
		"lettersInDB": idle[int](deadletters.Module),
		"usersInDB":   idle[int](users),
	}
}

func TestSubmitRefusesBeforeItConnects(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "script")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700))
	for name, c := range map[string]struct {
		program, key, value string
		flags               []string
		want                string
	}{
		"a channel in a tuple":      {program: "channel", want: "Reply"},
		"an unexported field":       {program: "unexported", want: "hidden"},
		"dead letters in SQLite":    {program: "lettersInDB", want: "dead letters would land in each worker's own SQLite file"},
		"a repository in SQLite":    {program: "usersInDB", want: "the repositories' data would land in each worker's own SQLite file"},
		"no ackers":                 {"greeter", "storm.set", "topology.acker.executors=0", nil, "a source is acked before its tuples are processed"},
		"no timeouts":               {"greeter", "storm.set.topology.enable.message.timeouts", "false", nil, "timeouts=false is refused"},
		"Storm's batches":           {"greeter", "storm.set.topology.producer.batch.size", "100", nil, "batch.size=100 is refused"},
		"one component's limit":     {"greeter", "storm.components.numbers.topology.max.spout.pending", "5", nil, "storm.components.numbers: topology.max.spout.pending=5 is refused"},
		"a value split at a comma":  {"greeter", "storm.set", "topology.worker.childopts=-agentlib:jdwp=server=y,suspend=n", nil, `"suspend" is no setting`},
		"a relative input":          {"files", "input.path", "users.csv", nil, "a submit packs no input"},
		"a relative output":         {"files", "output.path", "out.csv", nil, "would be lost with it"},
		"an unknown component":      {"greeter", "storm.components.nobody.topology.debug", "true", nil, "storm.components.nobody: no component"},
		"a misspelt key":            {"greeter", "greeting.txet", "hello", nil, "did you mean greeting.text"},
		"another processor":         {"greeter", "storm.arch", "s390x", nil, "the workers are linux/s390x"},
		"a certificate with no key": {"greeter", "storm.tls.cert", "client.pem", nil, "storm.tls.key is required"},
		"a script as the binary":    {program: "greeter", flags: []string{"--binary", script}, want: "is not a Go program"},
		"a name with a slash":       {program: "greeter", flags: []string{"--name", "../x"}, want: "a name has up to 100 letters"},
		"an unknown topology":       {program: "greeter", flags: []string{"other"}, want: `no topology "other": it has greeter`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := map[string]string{}
			if c.program == "files" {
				settings = map[string]string{"input.path": "/in.csv", "output.path": "/out.csv", "database.url": "${env:ONLY_THERE}"}
			}
			if c.key != "" {
				settings[c.key] = c.value
			}

			_, err := command(c.program, settings, append([]string{"submit", "--dry-run"}, c.flags...)...)

			require.ErrorContains(t, err, c.want)
			assert.True(t, errors.As(err, new(ops.UsageError)) || errors.As(err, new(*di.Faults)), "it is not a refusal: %v", err)
		})
	}
}

func TestSubmitDialsNoDatabaseAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	j := newJob(t, "secretive")
	database, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer database.Close()

	out, err := command("usersInDB", map[string]string{
		"database.url": "postgres://app:correct-horse@" + database.Addr().String() + "/app",
	}, "submit", "--name", j.Name, "--inactive")
	require.NoError(t, err)

	require.NoError(t, database.SetDeadline(time.Now().Add(100*time.Millisecond)))
	_, err = database.Accept()
	require.ErrorIs(t, err, os.ErrDeadlineExceeded, "something dialled the database")
	visible, err := j.Nimbus.Conf(t.Context(), j.Info().ID)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(visible)+out, "correct-horse")
	assert.Contains(t, out, `packing database.url = "*****" (program; stored as written in the topology's jar`)
	eventually(t, "it can be killed without a supervisor dying of it", func() bool { return len(j.Workers()) > 0 })
}

func TestATopologyIsSubmittedOverTLSControlledReplacedAndKilled(t *testing.T) {
	t.Parallel()
	j := newJob(t, "greeter")
	files, secret := cluster(t).Certificates(), filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte("1234\n"), 0o600))
	settings := map[string]string{
		"storm.nimbus": stormenv.NimbusTLS, "storm.tls.ca": files.CA, "storm.tls.cert": files.Cert, "storm.tls.key": files.Key,
		"storm.set": "topology.message.timeout.secs=17",
		"storm.set.topology.environment.ONLY_THERE": "hello",
		"storm.components.drain.topology.tasks":     "4",
		"greeting.text":                             "${env:ONLY_THERE}",
		"greeting.password":                         "${file:" + secret + "}",
		"engine.drain-timeout":                      "1s",
	}
	run := func(args ...string) string {
		t.Helper()
		out, err := command("greeter", settings, args...)
		require.NoError(t, err)
		return out
	}
	listed := func() (row struct {
		Name, Status              string
		Workers, Executors, Tasks int
	}) {
		for line := range strings.Lines(run("list", "--json")) {
			if require.NoError(t, json.Unmarshal([]byte(line), &row)); row.Name == j.Name {
				return row
			}
		}
		row.Status = "not listed"
		return row
	}

	out := run("submit", "--name", j.Name)
	assert.Contains(t, out, `packing greeting.text = "${env:ONLY_THERE}" (program; read on each worker)`)
	assert.Contains(t, out, "submitted "+j.Name+" to "+stormenv.NimbusTLS)
	j.AwaitLog("greeting is hello, with a password of 4 bytes", 1)
	j.AwaitLog("reading begins", 1)
	first := j.Info().ID
	visible, err := j.Nimbus.Conf(t.Context(), first)
	require.NoError(t, err)
	require.NotContains(t, []any{nil, "", "ANONYMOUS"}, visible["topology.submitter.principal"], "Nimbus saw no client certificate")
	assert.EqualValues(t, 17, visible["topology.message.timeout.secs"])
	assert.Equal(t, fmt.Sprintf("{%s ACTIVE 1 2 5}", j.Name), fmt.Sprint(listed()))

	run("deactivate", j.Name)
	assert.Equal(t, "INACTIVE", listed().Status)
	j.AwaitLog("reading pauses", 1)
	run("activate", j.Name)
	j.AwaitLog("reading begins", 2)

	_, err = command("greeter", settings, "rebalance", j.Name, "--executors", "drain=5")
	require.ErrorContains(t, err, `"drain" can have 1 to 4 executors`)
	run("rebalance", j.Name, "--executors", "drain=4")
	eventually(t, "the new executors are listed", func() bool { return listed().Executors == 5 })

	_, err = command("greeter", settings, "submit", "--name", j.Name)
	require.ErrorContains(t, err, "pass --replace")
	settings["storm.set.topology.debug"] = "7"
	_, err = command("greeter", settings, "submit", "--name", j.Name, "--replace")
	require.ErrorContains(t, err, "keeps running, since its new version failed")
	assert.ErrorContains(t, err, "TOPOLOGY_DEBUG")
	assert.Equal(t, first, j.Info().ID)

	delete(settings, "storm.set.topology.debug")
	settings["greeting.text"] = "goodbye"
	assert.Contains(t, run("submit", "--name", j.Name, "--replace"), "drains for 1s")
	j.AwaitLog("greeting is goodbye", 1)

	run("kill", j.Name, "--wait", "0s")
	_, err = j.Nimbus.Summary(t.Context(), j.Name)
	require.ErrorIs(t, err, nimbus.ErrNotAlive)
	_, err = command("greeter", settings, "activate", j.Name)
	assert.ErrorContains(t, err, "the cluster has no topology")
}
