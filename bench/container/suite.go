// Package container measures look-ups, and the time that checking and starting take.
package container

import (
	"context"
	"fmt"

	"github.com/upspout/upspout/bench/harness"
)

// Suite is Resolve against samber/do, a boot against plain fx, growth with the providers, and a whole program's start.
var Suite = harness.Suite{
	Name:  "container",
	About: "Resolve, boot, check, and a program's start to its first tuple",
	Run: func(ctx context.Context, r *harness.Report) error {
		for _, m := range []struct {
			name string
			run  func(context.Context, *harness.Report) error
		}{{"resolve", resolve}, {"boot", boot}, {"program", program}} {
			if !r.Wants(m.name) {
				continue
			}
			if err := m.run(ctx, r); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
		return nil
	},
}
