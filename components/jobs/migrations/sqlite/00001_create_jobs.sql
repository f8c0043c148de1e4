-- +goose Up
-- The migration for Postgres explains the columns.
CREATE TABLE upspout_jobs (
    id          text PRIMARY KEY,
    token       text NOT NULL,
    paused      boolean NOT NULL DEFAULT false,
    schedule    text NOT NULL DEFAULT '',
    fired_until timestamp
);

CREATE TABLE upspout_job_runs (
    id          integer PRIMARY KEY AUTOINCREMENT,
    job         text NOT NULL,
    fire_time   timestamp NOT NULL,
    manual      boolean NOT NULL,
    stage       text NOT NULL,
    delivery    integer NOT NULL DEFAULT 0,
    claim       integer NOT NULL DEFAULT 0,
    node        text NOT NULL DEFAULT '',
    slices      integer NOT NULL DEFAULT 0,
    queued      integer NOT NULL DEFAULT 0,
    done        integer NOT NULL DEFAULT 0,
    failed      integer NOT NULL DEFAULT 0,
    error       text NOT NULL DEFAULT '',
    started_at  timestamp,
    finished_at timestamp
);

CREATE UNIQUE INDEX upspout_job_runs_fire ON upspout_job_runs (job, fire_time) WHERE NOT manual;
CREATE UNIQUE INDEX upspout_job_runs_one ON upspout_job_runs (job) WHERE finished_at IS NULL AND stage <> 'waiting';
CREATE INDEX upspout_job_runs_history ON upspout_job_runs (job, id);

CREATE TABLE upspout_job_tallies (
    run     integer NOT NULL REFERENCES upspout_job_runs ON DELETE CASCADE,
    lane    integer NOT NULL,
    done    integer NOT NULL,
    failed  integer NOT NULL,
    reduced integer NOT NULL,
    error   text NOT NULL,
    PRIMARY KEY (run, lane)
) WITHOUT ROWID;

CREATE TABLE upspout_job_chunks (
    id    integer PRIMARY KEY AUTOINCREMENT,
    run   integer NOT NULL REFERENCES upspout_job_runs ON DELETE CASCADE,
    kind  text NOT NULL,
    lines text NOT NULL
);

CREATE INDEX upspout_job_chunks_run ON upspout_job_chunks (run, kind, id);

CREATE TABLE upspout_job_seen (
    run    integer NOT NULL REFERENCES upspout_job_runs ON DELETE CASCADE,
    claim  integer NOT NULL,
    digest text NOT NULL,
    times  integer NOT NULL,
    PRIMARY KEY (run, claim, digest)
) WITHOUT ROWID;
