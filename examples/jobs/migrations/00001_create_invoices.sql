-- +goose Up
CREATE TABLE example_invoices (
    run      BIGINT  NOT NULL,
    customer BIGINT  NOT NULL,
    cents    BIGINT  NOT NULL,
    sent     BOOLEAN NOT NULL,
    PRIMARY KEY (run, customer)
);

CREATE TABLE example_revenue (
    run   BIGINT PRIMARY KEY,
    cents BIGINT NOT NULL
);
