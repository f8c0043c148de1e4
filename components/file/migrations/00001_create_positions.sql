-- +goose Up
CREATE TABLE upspout_file_positions (
    topology    TEXT   NOT NULL,
    component   TEXT   NOT NULL,
    path        TEXT   NOT NULL,
    text_offset BIGINT NOT NULL,
    text_hash   BIGINT NOT NULL,
    PRIMARY KEY (topology, component, path)
);

CREATE TABLE upspout_file_readers (
    topology  TEXT   NOT NULL,
    component TEXT   NOT NULL,
    pattern   TEXT   NOT NULL,
    owner     TEXT   NOT NULL,
    lease_ms  BIGINT NOT NULL,
    renewals  BIGINT NOT NULL,
    PRIMARY KEY (topology, component, pattern)
);
