-- +goose Up
CREATE TABLE example_customers (
    id      BIGINT PRIMARY KEY,
    name    TEXT    NOT NULL,
    blocked BOOLEAN NOT NULL
);

CREATE TABLE example_orders (
    id            BIGINT PRIMARY KEY,
    customer_id   BIGINT NOT NULL REFERENCES example_customers,
    customer_name TEXT   NOT NULL
);

CREATE TABLE example_order_lines (
    order_id BIGINT NOT NULL REFERENCES example_orders,
    number   BIGINT NOT NULL,
    item     TEXT   NOT NULL,
    quantity BIGINT NOT NULL CHECK (quantity > 0),
    PRIMARY KEY (order_id, number)
);

CREATE TABLE example_order_rejects (
    id     BIGINT PRIMARY KEY,
    reason TEXT NOT NULL
);

-- Made-up customers, for the orders in orders.jsonl.
INSERT INTO example_customers (id, name, blocked) VALUES
    (1, 'Harbour Bakery', FALSE),
    (2, 'Hillside Garage', FALSE),
    (3, 'Late Payers Ltd', TRUE);
