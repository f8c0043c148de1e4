package app

import (
	"os"
	"runtime"
	"slices"

	"go.uber.org/zap"
	"golang.org/x/term"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/app/internal/progress"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

const usualWidth = 80

// showProgress keeps a status line on standard error until stop is called, if a person is reading it.
func (p *program) showProgress(tasks *task.Runtime, graphs []*task.Graph) (stop func()) {
	settings, _ := wiring.Bound[logConfig](tasks.Container())
	if !settings.Progress || !p.readable || !p.log.Core().Enabled(zap.InfoLevel) || !isTerminal(p.Stderr) || slices.Contains(p.Environ, "TERM=dumb") {
		return func() {}
	}
	terminal := int(p.Stderr.(*os.File).Fd())
	width := func() int {
		columns, _, err := term.GetSize(terminal)
		if err != nil || columns <= 0 {
			columns = usualWidth
		}
		if runtime.GOOS == "windows" { // whose console wraps as soon as the last column is written
			columns--
		}
		return columns
	}
	return progress.Watch(p.console, width, monitor.New(tasks, graphs))
}
