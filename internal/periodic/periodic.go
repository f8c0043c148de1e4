// Package periodic repeats a call.
package periodic

import (
	"context"
	"time"
)

// Every calls f after each period, until ctx ends. Periods that pass during a call are skipped.
func Every(ctx context.Context, period time.Duration, f func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			f()
		case <-ctx.Done():
			return
		}
	}
}
