// Package storm runs topologies on an Apache Storm cluster.
//
// A program has all of it through app.Main or app.Run: the command "storm", the keys under "storm", and the worker that
// Storm starts. It needs nothing from this package.
//
// What is submitted is the program's own binary, its configuration, and one small Java class that passes batches
// between Storm and the Go process of each worker. Scheduling, transport, acking across workers and restarts are Storm's.
package storm
