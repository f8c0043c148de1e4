//go:build !peers

package peers

import (
	"context"
	"errors"

	"github.com/upspout/upspout/bench/harness"
)

func run(context.Context, *harness.Report) error {
	return errors.New("the peers are not built in: add -tags peers to go run")
}
