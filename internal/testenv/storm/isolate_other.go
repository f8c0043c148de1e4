//go:build !linux

package storm

import "errors"

// Isolate fails, since only Linux has the namespaces that keep a cluster off the network.
func Isolate() error { return errors.New("make a network namespace: this system is not Linux") }
