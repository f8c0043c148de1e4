// Package metrics gives the tasks' counters to Prometheus. They are read when it scrapes, so tuples pay nothing.
package metrics
