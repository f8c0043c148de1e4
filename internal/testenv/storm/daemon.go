package storm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// daemon is one of the cluster's JVMs. Nothing waits for it in the background, so a cluster leaves no goroutine.
type daemon struct {
	name string
	log  string
	cmd  *exec.Cmd
}

func (c *Cluster) launch(name string, args ...string) (*daemon, error) {
	d := &daemon{name: name, log: c.path("logs", name+".log")}
	log, err := os.Create(d.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	d.cmd = exec.Command("java", slices.Concat(strings.Fields(quickJVM), []string{
		"-Xmx512m",
		"-cp", filepath.Join(c.home, "lib", "*") + string(filepath.ListSeparator) + c.path("conf"),
		"-Ddaemon.name=" + name,
		"-Dstorm.home=" + c.home,
		"-Dstorm.log.dir=" + c.LogDir(),
		"-Djava.io.tmpdir=" + c.dir,
		"-Dlog4j.configurationFile=" + c.path("conf", "cluster.xml"),
	}, args)...)
	if name == "supervisor" {
		// It halts at any surprise, such as a topology killed while being fetched, and expects to be started again.
		d.cmd = exec.Command("sh", append([]string{"-c", `while :; do "$@"; sleep 1; done`, "sh"}, d.cmd.Args...)...)
	}
	d.cmd.Dir = c.dir
	// With no JAVA_HOME, workers run on the same Java as the daemons, the one on the PATH.
	d.cmd.Env = append(os.Environ(), "STORM_CONF_DIR="+c.path("conf"), "JAVA_HOME=")
	d.cmd.Stdout, d.cmd.Stderr = log, log
	if err := d.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start Storm's %s: %w", name, err)
	}
	return d, nil
}

// await returns once the daemon has logged all of the phrases.
func (d *daemon) await(ctx context.Context, phrases ...string) error {
	for {
		log, err := os.ReadFile(d.log)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(phrases, func(p string) bool { return !bytes.Contains(log, []byte(p)) }) {
			return nil
		}
		tail := log[max(0, len(log)-4000):]
		if !Alive(d.cmd.Process.Pid) {
			return fmt.Errorf("storm's %s ended at its start:\n%s", d.name, tail)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("storm's %s did not start: %w\n%s", d.name, ctx.Err(), tail)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// stop lets the daemon leave ZooKeeper in good order.
func (d *daemon) stop() {
	_ = d.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	_ = d.cmd.Wait()                          // reports the signal
}
