// Package postgres gives tests and benchmarks a real PostgreSQL, run on loopback from the installed binaries.
//
// Most tests call [URL]. A test that stops the server calls [Start], and a benchmark calls [Launch]. However the
// calling process ends, its servers stop and their files are removed.
package postgres
