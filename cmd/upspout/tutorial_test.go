package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/testenv/cli"
)

// block matches a fenced block, and the comment before it that says what it is for.
var block = regexp.MustCompile("(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\\w+)\n(.*?)^```$")

func TestTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	var script strings.Builder
	var printed []string
	for _, match := range block.FindAllStringSubmatch(string(page), -1) {
		purpose, language, text := match[1], match[2], match[3]
		switch path, isFile := strings.CutPrefix(purpose, "file: "); {
		case isFile:
			fmt.Fprintf(&script, "test -f %s\ncat > %[1]s <<'END'\n%sEND\n", path, text)
		case purpose == "prints":
			printed = append(printed, strings.TrimSpace(text))
		case purpose == "in the clone":
			fmt.Fprintf(&script, "(cd \"$CLONE\"\n%s)\n", text)
		default:
			require.Equal(t, "sh", language, "the test would pass over this block:\n%s", text)
			script.WriteString(text)
		}
	}

	dir, bin := t.TempDir(), t.TempDir()
	shell := exec.CommandContext(t.Context(), "sh", "-exc", script.String())
	shell.Dir = dir
	shell.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "UPSPOUT_") })
	shell.Env = append(shell.Env, "GOBIN="+bin, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	for name, value := range offline(t) {
		shell.Env = append(shell.Env, name+"="+value)
	}
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)

	_, lastRun, _ := strings.Cut(string(output), "+ go run . dead-letters list")
	for _, text := range printed {
		assert.Contains(t, lastRun, text)
	}
	assert.Equal(t, []string{"1,360", "3,520"}, vouchers(t, filepath.Join(dir, "shop")))
	assert.Len(t, vouchers(t, filepath.Join(dir, "outlet")), 3)
}

func vouchers(t *testing.T, project string) (rows []string) {
	t.Helper()
	database := filepath.Join(project, ".upspout", "upspout.db")
	require.NoError(t, cli.Query(database, "SELECT id, cents FROM vouchers ORDER BY id", func(row string) { rows = append(rows, row) }))
	return rows
}
