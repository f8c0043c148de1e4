-- +goose Up
CREATE TABLE IF NOT EXISTS example_users (
    id    bigint PRIMARY KEY,
    name  text NOT NULL,
    email text NOT NULL,
    age   integer NOT NULL
);
