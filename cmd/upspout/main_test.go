package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv"
	"github.com/upspout/upspout/internal/testenv/cli"
)

func TestMain(m *testing.M) { cli.Main(m, nil) }

// offline returns the settings under which the go command has this machine's caches, and no network.
func offline(t *testing.T) map[string]string {
	t.Helper()
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "CGO_ENABLED").Output()
	require.NoError(t, err)
	env := map[string]string{"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}
	require.NoError(t, json.Unmarshal(out, &env))
	env["CLONE"], err = filepath.Abs("../..")
	require.NoError(t, err)
	env["GOLANGCI_LINT_CACHE"] = filepath.Join(env["GOCACHE"], "upspout-lint")
	return env
}

func TestScripts(t *testing.T) {
	t.Parallel()
	settings := offline(t)
	// The scripts run upspout a hundred times, which the race detector would make slow.
	bin := t.TempDir()
	require.NoError(t, os.Rename(cli.Build(t, "."), filepath.Join(bin, "upspout")))
	settings["PATH"] = bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	params := cli.Params()
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for name, value := range settings {
			env.Setenv(name, value)
		}
		return setUp(env)
	}
	maps.Copy(params.Cmds, map[string]func(*testscript.TestScript, bool, []string){
		"follow": follow, "needs": needs, "snapshot": snapshot, "unchanged": unchanged, "release": release, "freshcache": freshCache,
	})
	testscript.Run(t, params)
}

// follow runs the commands that the last one printed, which are its indented lines.
func follow(ts *testscript.TestScript, _ bool, _ []string) {
	var commands []string
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if strings.HasPrefix(line, "    ") {
			commands = append(commands, line)
		}
	}
	if len(commands) == 0 {
		ts.Fatalf("no command was printed")
	}
	ts.Check(ts.Exec("sh", "-exc", strings.Join(commands, "")))
}

// needs PROGRAM HOW skips the rest of the script if the program is missing.
func needs(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := exec.LookPath(args[0]); err != nil {
		testenv.Missing(cli.Test(ts), args[0], args[1])
	}
}

// snapshot notes all files and directories below the current one, for unchanged.
func snapshot(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("SNAPSHOT", digest(ts)) }

func unchanged(ts *testscript.TestScript, _ bool, _ []string) {
	if now := digest(ts); now != ts.Getenv("SNAPSHOT") {
		ts.Fatalf("the files were\n%s\nand are\n%s", ts.Getenv("SNAPSHOT"), now)
	}
}

func digest(ts *testscript.TestScript) string {
	var listing strings.Builder
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(".")), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			path += fmt.Sprintf(" %08x", crc32.ChecksumIEEE([]byte(ts.ReadFile(path))))
		}
		fmt.Fprintln(&listing, path)
		return err
	}))
	return listing.String()
}
