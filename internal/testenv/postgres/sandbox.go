package postgres

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// watchdogScript waits for the end of its input, which comes when the parent closes it or dies. It then ends the
// process that the file $1 names with the signal $3, and removes the directory $2.
const watchdogScript = `
cat >/dev/null
if pid=$(head -n 1 "$1" 2>/dev/null) && kill -"$3" "$pid" 2>/dev/null; then
	tries=0
	while [ -e "$1" ] && [ $((tries += 1)) -le 500 ]; do sleep 0.02; done
fi
cd / && rm -rf "$2"`

// sandbox is a temporary directory, the account that owns it, and a watchdog that clears up the daemon that runs in it.
type sandbox struct {
	dir      string
	owner    account
	watchdog *exec.Cmd
	lifeline io.Closer
}

// newSandbox makes a sandbox for a daemon that keeps its process id in pidFile, and that ends at once on signal.
func newSandbox(pidFile, signal string) (*sandbox, error) {
	owner, err := serverAccount()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(owner.tempDir(), "upspout-postgres-")
	if err != nil {
		return nil, err
	}
	b := &sandbox{dir: dir, owner: owner}
	if err := b.watch(pidFile, signal); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return b, nil
}

func (b *sandbox) watch(pidFile, signal string) (err error) {
	if err := b.owner.own(b.dir); err != nil {
		return err
	}
	b.watchdog = b.command("sh", "-c", watchdogScript, "watchdog", pidFile, b.dir, signal)
	if b.lifeline, err = b.watchdog.StdinPipe(); err != nil {
		return err
	}
	return b.watchdog.Start()
}

func (b *sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = b.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = b.owner.attributes()
	return cmd
}

func (b *sandbox) run(program string, args ...string) error {
	if output, err := b.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (b *sandbox) write(name, text string) error {
	path := filepath.Join(b.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	return b.owner.own(path)
}

func (b *sandbox) close() error {
	return errors.Join(b.lifeline.Close(), b.watchdog.Wait())
}
