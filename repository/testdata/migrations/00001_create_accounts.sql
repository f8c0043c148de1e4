-- +goose Up
CREATE TABLE example_accounts (
    id      bigint PRIMARY KEY,
    owner   text NOT NULL,
    balance bigint NOT NULL CHECK (balance >= 0),
    labels  text NOT NULL
);
