// Package file reads typed rows from files and writes them to files.
//
// [AddSpout] reads CSV, TSV, JSON Lines or plain lines from a file, a glob or standard input. It can follow files as
// they grow and rotate, and resume where an earlier run stopped. [AddSink] appends CSV, TSV or JSON Lines.
// docs/files.md lists the keys, the limits and what is stored.
package file
