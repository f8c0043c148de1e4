// Package jobs runs cron jobs on any number of processes that share a database. Each fire time makes one run, all the
// processes share its work, and a crash loses none of it.
//
// A job is a plain struct whose constructor names the services that it needs. It is [Simple], [Distributed],
// [Streaming] or [MapReduce], and is added to a topology, so it runs wherever topologies do. Its Execute is called from
// up to [Config.Concurrency] goroutines at once. Its slicer has an instance of its own, often in another process, so
// the methods share nothing but the items and the results. Both travel as JSON.
//
// A program with a job has the command "jobs", and can inject the [*Control]. To have only one node fire the
// triggers, add the module of the package election.
package jobs
