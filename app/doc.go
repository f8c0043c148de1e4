// Package app is a program's main function. It gives topologies a command line, configuration from flags, the
// environment and YAML, logs, progress, signal handling, a store for dead letters, an admin server with a live page,
// metrics and health checks, and exit statuses that scripts can rely on:
//
//	0  the sources ended, or a signal stopped the run, and everything drained
//	1  a failure, or a drain that did not finish
//	2  bad usage, configuration or wiring; nothing ran
//	3  the sources ended, and this run made dead letters
//
// A module adds a command of its own by attaching an ops.Command.
package app
