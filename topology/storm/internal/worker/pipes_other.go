//go:build !linux

package worker

import (
	"errors"
	"os"
)

func openPipes() (in, out *os.File, err error) {
	return nil, nil, errors.New("a Storm worker must run on Linux")
}
