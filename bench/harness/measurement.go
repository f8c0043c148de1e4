package harness

import (
	"context"
	"fmt"
)

// Measurement is a part of a suite that the command line can pick by its name.
type Measurement struct {
	Name string
	Run  func(context.Context, *Report) error
}

// Measure runs those that have been asked for.
func (r *Report) Measure(ctx context.Context, all []Measurement) error {
	for _, m := range all {
		if r.Wants(m.Name) {
			if err := m.Run(ctx, r); err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
		}
	}
	return nil
}
