-- +goose Up
CREATE TABLE upspout_dead_letters (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topology   text NOT NULL,
    component  text NOT NULL,
    task       integer NOT NULL,
    payload    text NOT NULL,
    raw        bytea, -- the exact payload, where text cannot hold it
    replayable boolean NOT NULL,
    error      text NOT NULL,
    stack      text NOT NULL,
    attempts   integer NOT NULL,
    failed_at  timestamptz NOT NULL
);
