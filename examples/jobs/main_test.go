package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/upspout/upspout/internal/testenv/cli"
)

func TestMain(m *testing.M) { cli.Main(m, map[string]func(){"jobs": main}) }

func TestScripts(t *testing.T) { cli.Scripts(t) }

func TestTheSimpleJobFiresOnItsSchedule(t *testing.T) {
	t.Parallel()
	node := cli.Start(t, t.TempDir(), "jobs")
	fired := regexp.MustCompile(`"a run succeeded".*"job":"backlog".*"fire":"[^"]+:\d[05]Z"`)
	node.Until(func() bool { return fired.MatchString(node.Output()) })
	node.Signal(os.Interrupt)
	node.Exits(0)
}
