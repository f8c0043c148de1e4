// Package multilang hosts one spout, bolt or sink as a task of a ShellSpout or ShellBolt, so that a topology written in
// another language can use it.
//
// It speaks Storm's multilang protocol: JSON on standard input and output, one tuple a message, one process a task.
// Tuples are plain named fields. Retries and dead letters stay in the task, as on every engine.
package multilang
