-- +goose Up
CREATE TABLE upspout_dead_letters (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    topology   TEXT NOT NULL,
    component  TEXT NOT NULL,
    task       INTEGER NOT NULL,
    payload    TEXT NOT NULL,
    raw        BLOB, -- the exact payload, where text cannot hold it
    replayable BOOLEAN NOT NULL,
    error      TEXT NOT NULL,
    stack      TEXT NOT NULL,
    attempts   INTEGER NOT NULL,
    failed_at  TIMESTAMP NOT NULL
);
