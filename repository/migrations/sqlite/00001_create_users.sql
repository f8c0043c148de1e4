-- +goose Up
CREATE TABLE IF NOT EXISTS example_users (
    id    INTEGER PRIMARY KEY,
    name  TEXT NOT NULL,
    email TEXT NOT NULL,
    age   INTEGER NOT NULL
);
