-- +goose Up
CREATE TABLE upspout_jobs (
    id          text PRIMARY KEY,
    token       text NOT NULL,            -- random: tells this job from its namesake in another database
    paused      boolean NOT NULL DEFAULT false,
    schedule    text NOT NULL DEFAULT '', -- cron and zone, as of the last node that started
    fired_until timestamptz               -- fire times up to here have been fired or dropped
);

CREATE TABLE upspout_job_runs (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job         text NOT NULL,
    fire_time   timestamptz NOT NULL,
    manual      boolean NOT NULL,
    stage       text NOT NULL,
    delivery    integer NOT NULL DEFAULT 0, -- of the run's queue item: shuts out the claim of a node that lost it
    claim       integer NOT NULL DEFAULT 0, -- shuts out the writes that follow an earlier claim
    node        text NOT NULL DEFAULT '',
    slices      bigint NOT NULL DEFAULT 0,
    queued      bigint NOT NULL DEFAULT 0,
    done        bigint NOT NULL DEFAULT 0,  -- this and failed are in the tallies until the run ends
    failed      bigint NOT NULL DEFAULT 0,
    error       text NOT NULL DEFAULT '',
    started_at  timestamptz,
    finished_at timestamptz
);

CREATE UNIQUE INDEX upspout_job_runs_fire ON upspout_job_runs (job, fire_time) WHERE NOT manual;
CREATE UNIQUE INDEX upspout_job_runs_one ON upspout_job_runs (job) WHERE finished_at IS NULL AND stage <> 'waiting';
CREATE INDEX upspout_job_runs_history ON upspout_job_runs (job, id);

-- The rest holds rows only for runs that have not ended.

-- Each writer counts in a lane of its own, so that no two wait for one row.
CREATE TABLE upspout_job_tallies (
    run     bigint NOT NULL REFERENCES upspout_job_runs ON DELETE CASCADE,
    lane    bigint NOT NULL,
    done    bigint NOT NULL,
    failed  bigint NOT NULL,
    reduced bigint NOT NULL,
    error   text NOT NULL,
    PRIMARY KEY (run, lane)
) WITH (fillfactor = 50);

CREATE TABLE upspout_job_chunks (
    id    bigint GENERATED ALWAYS AS IDENTITY,
    run   bigint NOT NULL REFERENCES upspout_job_runs ON DELETE CASCADE,
    kind  text NOT NULL,
    lines text NOT NULL,
    PRIMARY KEY (run, kind, id)
);

-- Chunks live for moments, so compressing them is not worth its time.
ALTER TABLE upspout_job_chunks ALTER COLUMN lines SET STORAGE EXTERNAL;

CREATE TABLE upspout_job_seen (
    run    bigint NOT NULL REFERENCES upspout_job_runs ON DELETE CASCADE,
    claim  integer NOT NULL,
    digest text COLLATE "C" NOT NULL,
    times  bigint NOT NULL,
    PRIMARY KEY (run, claim, digest)
);
