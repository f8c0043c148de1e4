//go:build unix

package storm_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
	"github.com/upspout/upspout/internal/testenv/postgres"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// The test takes the steps of docs/storm-mixed.md.
func TestAJavaSpoutFeedsFilterBolt(t *testing.T) {
	t.Parallel()
	program, url, classes := example(t, "signups"), postgres.URL(t), t.TempDir()
	if _, err := exec.LookPath("javac"); err != nil {
		testenv.Missing(t, "javac", "install a JDK 17")
	}
	resources, jar := filepath.Join(classes, "resources"), filepath.Join(t.TempDir(), "mixed.jar")
	require.NoError(t, os.Mkdir(resources, 0o700))
	require.NoError(t, os.Link(string(program), filepath.Join(resources, "signups")))
	settings := fmt.Sprintf("database: {url: %q}\nfilter: {min-age: 21}\nboot: {timeout: %s}\n", url, patience)
	require.NoError(t, os.WriteFile(filepath.Join(resources, "upspout.yaml"), []byte(settings), 0o600))
	const quick = "-XX:TieredStopAtLevel=1"
	classpath := cluster(t).WorkerClasspath()
	execute(t, exec.Command("javac", "-J"+quick, "-proc:none", "-cp", classpath, "-d", classes, "../../examples/mixed/Mixed.java"))
	execute(t, exec.Command("jar", "-J"+quick, "--create", "--no-compress", "--file", jar, "-C", classes, "."))

	j := newJob(t, "mixed")
	execute(t, exec.Command("java", quick, "-cp", classpath+":"+jar, "-Dstorm.jar="+jar, "Mixed", j.Name))

	for _, name := range []string{"Alder", "Birch", "Cedar", "Dogwood", "Erable"} {
		j.AwaitLog("done with "+name, 1)
	}
	welcomed := regexp.MustCompile(`welcome, .*`).FindAllString(j.Log(), -1)
	slices.Sort(welcomed)
	assert.Equal(t, []string{"welcome, Alder (1)", `welcome, Erable "Red" (9007199254740993)`}, slices.Compact(welcomed))
	assert.Regexp(t, `Dogwood.*field \\"age\\"`, program.run(t, "dead-letters", "list", "--json", "--database.url", url))
	j.AwaitLog(`"msg":"dead letter"`, 1)
	eventually(t, "Storm's error list tells of the dead letter", func() bool {
		return regexp.MustCompile(`bolt "filter" task \d has made dead letters`).MatchString(j.Errors())
	})
}

func TestASpoutABoltAndASinkAsShellComponentsFillTheTableOfALocalRun(t *testing.T) {
	t.Parallel()
	s := newSignups(t)
	s.grow(t, 3000)
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	fields := map[string]nimbus.Stream{"default": {Fields: []string{"id", "name", "email", "age"}}}
	shell := func(component, from string, executors int) nimbus.Component {
		script, err := archive.Create("resources/" + component + ".sh")
		require.NoError(t, err)
		_, err = io.WriteString(script, fmt.Sprintf("exec '%s' storm multilang %s --input.path '%s' --database.url '%s' --boot.timeout %s\n",
			s.program, component, s.input, s.url, patience))
		require.NoError(t, err)
		c := nimbus.Component{Shell: &nimbus.Shell{Command: "sh", Script: component + ".sh"}, Streams: fields, Executors: executors}
		if from != "" {
			c.Inputs = map[nimbus.StreamID]nimbus.Grouping{{Component: from, Stream: "default"}: nimbus.Fields("id")}
		}
		return c
	}
	graph := nimbus.Topology{
		Spouts: map[string]nimbus.Component{"rows": shell("input", "", 2)},
		Bolts:  map[string]nimbus.Component{"adults": shell("filter", "rows", 2), "table": shell("store", "adults", 1)},
	}
	require.NoError(t, archive.Close())

	j := newJob(t, "shells")
	location, err := j.Nimbus.Upload(t.Context(), &jar)
	require.NoError(t, err)
	require.NoError(t, j.Nimbus.Submit(t.Context(), nimbus.Submission{
		Name: j.Name, Jar: location, Topology: graph,
		Conf: map[string]any{"topology.stats.sample.rate": 1.0, "topology.tick.tuple.freq.secs": 1, "topology.message.timeout.secs": 600},
	}))

	s.awaitLocalResult(t, "through multilang")
	eventually(t, "Storm has acked each row once", func() bool {
		var acked int64
		for _, executor := range j.Info().Executors {
			acked += executor.Stats.Specific.Spout.Acked[":all-time"]["default"]
		}
		return acked == 3000
	})
}
