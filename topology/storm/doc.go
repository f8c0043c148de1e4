// Package storm runs topologies on an Apache Storm cluster.
//
// Programs that call app.Main have all of it already. One with a main of its own adds [Command] to its commands, and
// asks [Launched], before anything else, whether Storm has started it as a worker.
//
// What is submitted is the program's own binary, its configuration, and one small Java class that passes batches
// between Storm and the Go process of each worker. Scheduling, transport, acking across workers and restarts are Storm's.
package storm
