// Package repository stores entities in Postgres, or in an embedded SQLite file when no server is configured.
//
// [Module] provides the [DB], and [Migrations] adds a module's tables to it. [Repository] reads and writes any
// struct with db tags, and [DB.Conn] runs SQL written by hand; [DB.InTx] joins such calls in one transaction.
// Every error is classed for the engine: bad data is rejected, and an outage is transient.
package repository
