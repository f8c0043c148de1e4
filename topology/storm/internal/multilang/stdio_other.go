//go:build !unix

package multilang

import "errors"

func takeStdio() (*stdio, error) { return nil, errors.New("a shell component needs a Unix system") }
