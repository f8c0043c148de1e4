// Package container measures look-ups, and the time that checking and starting take.
package container

import (
	"context"

	"github.com/upspout/upspout/bench/harness"
)

// Suite is Resolve against samber/do, a boot against plain fx, growth with the providers, and a whole program's start.
var Suite = harness.Suite{
	Name:  "container",
	About: "Resolve, boot, check, and a program's start to its first tuple",
	Run: func(ctx context.Context, r *harness.Report) error {
		return r.Measure(ctx, []harness.Measurement{{Name: "resolve", Run: resolve}, {Name: "boot", Run: boot}, {Name: "program", Run: program}})
	},
}
