// Package sqlconn wraps the Postgres and SQLite drivers. It sits below database/sql, so that hand-written SQL gets
// what the repositories get: errors classed for the engine, and no call that waits for ever.
package sqlconn
