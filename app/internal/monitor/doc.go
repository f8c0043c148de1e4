// Package monitor turns the counters of running tasks into rates, a few minutes of history, and a verdict on where
// the bottleneck is. It only reads what the tasks count anyway, once a second.
package monitor
