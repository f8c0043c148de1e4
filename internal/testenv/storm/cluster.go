package storm

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The addresses are the same for every cluster, since each has a network of its own.
const (
	Nimbus    = "127.0.0.1:6627" // plain Thrift
	NimbusTLS = "127.0.0.1:6629" // if Options.TLS is set
	Standby   = "127.0.0.1:6637" // after StartStandby
)

// dirVariable names the cluster's folder, and marks a process as one inside the namespace.
const dirVariable = "STORM_TEST_CLUSTER"

// quickJVM trades a JVM's peak speed for a short start.
const quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Dlog4j2.disableJmx=true"

// ErrNotInstalled means that Java or Storm's jars are missing.
var ErrNotInstalled = errors.New("storm is not installed: install Java 17 and Maven, and run .ci/install-storm")

//go:embed conf
var confFiles embed.FS

// Options says what kind of cluster to start.
type Options struct {
	// FullSpeed leaves workers with the JVM's own compilers and collector, as benchmarks need. Without it they
	// start sooner and run slower.
	FullSpeed bool
	// TLS makes Nimbus also listen at [NimbusTLS], for clients that show the certificate of [Cluster.Certificates].
	TLS bool
}

// Cluster is a running ZooKeeper, Nimbus and supervisor with 16 slots. It ends with the program that started it.
type Cluster struct {
	home string // Storm's jars
	dir  string
}

// Home returns the folder of Storm's jars, which holds lib and lib-worker.
func Home() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "upspout", "storm")
	if _, err := os.Stat(filepath.Join(home, "lib-worker")); err != nil {
		return "", ErrNotInstalled
	}
	if _, err := exec.LookPath("java"); err != nil {
		return "", ErrNotInstalled
	}
	return home, nil
}

// Start starts the program's one cluster, and returns once it takes topologies. [Isolate] must have returned nil.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	home, err := Home()
	if err != nil {
		return nil, err
	}
	c := &Cluster{home: home, dir: os.Getenv(dirVariable)}
	if c.dir == "" {
		return nil, errors.New("a Storm cluster starts only in a namespace: call Isolate first")
	}
	if err := c.configure(options); err != nil {
		return nil, fmt.Errorf("configure Storm: %w", err)
	}
	zookeeper, err := c.launch("zookeeper", "-Dzookeeper.forceSync=no",
		"org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain", c.path("conf", "zoo.cfg"))
	if err != nil {
		return nil, err
	}
	var nimbusFlags []string
	if options.TLS {
		if nimbusFlags, err = c.makeCertificates(ctx); err != nil {
			return nil, fmt.Errorf("make certificates for Nimbus: %w", err)
		}
	}
	if err := zookeeper.await(ctx, "binding to port"); err != nil {
		return nil, err
	}
	nimbus, err := c.launch("nimbus", append(nimbusFlags, nimbusClass)...)
	if err != nil {
		return nil, err
	}
	supervisor, err := c.launch("supervisor", "org.apache.storm.daemon.supervisor.Supervisor")
	if err != nil {
		return nil, err
	}
	if err := nimbus.await(ctx, "Accepting leadership", nimbusReady); err != nil {
		return nil, err
	}
	return c, supervisor.await(ctx, "Starting supervisor with id")
}

const (
	nimbusClass = "org.apache.storm.daemon.nimbus.Nimbus"
	nimbusReady = "Starting nimbus server for storm version"
)

// StartStandby starts a second Nimbus at [Standby], which does not lead.
func (c *Cluster) StartStandby(ctx context.Context) (stop func(), err error) {
	standby, err := c.launch("standby", // ZooKeeper lists Nimbuses by their hosts' names, so this one needs another
		"-Dstorm.options=nimbus.thrift.port=6637,storm.local.hostname=localhost,storm.local.dir="+c.path("standby"), nimbusClass)
	if err != nil {
		return nil, err
	}
	if err := standby.await(ctx, nimbusReady); err != nil {
		standby.stop()
		return nil, err
	}
	return standby.stop, nil
}

// LogDir returns the folder of the daemons' logs. Those of workers are below it, in workers-artifacts.
func (c *Cluster) LogDir() string { return c.path("logs") }

// WorkerClasspath returns what to compile a Java topology against.
func (c *Cluster) WorkerClasspath() string { return filepath.Join(c.home, "lib-worker", "*") }

func (c *Cluster) path(elements ...string) string {
	return filepath.Join(append([]string{c.dir}, elements...)...)
}

func (c *Cluster) configure(options Options) error {
	if err := errors.Join(os.CopyFS(c.dir, confFiles), os.Mkdir(c.LogDir(), 0o755)); err != nil {
		return err
	}
	settings := map[string]any{}
	fixed, err := fs.ReadFile(confFiles, "conf/storm.yaml")
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(fixed, &settings); err != nil {
		return err
	}
	quick := quickJVM + " -XX:SharedArchiveFile=" + filepath.Join(c.home, "worker.jsa")
	worker := "-Xmx%HEAP-MEM%m"
	if !options.FullSpeed {
		worker += " " + quick
	}
	maps.Copy(settings, map[string]any{
		"storm.local.dir":                     c.path("local"),
		"storm.log4j2.conf.dir":               c.path("conf"),
		"worker.childopts":                    worker,
		"topology.worker.logwriter.childopts": "-Xmx64m " + quick,
	})
	text, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	zoo := strings.Join([]string{
		"dataDir=" + c.path("zookeeper"), "clientPort=6181", "clientPortAddress=127.0.0.1",
		"admin.enableServer=false", "maxClientCnxns=0", "maxSessionTimeout=120000",
	}, "\n")
	return errors.Join(
		os.WriteFile(c.path("conf", "storm.yaml"), text, 0o644),
		os.WriteFile(c.path("conf", "zoo.cfg"), []byte(zoo), 0o644),
	)
}
