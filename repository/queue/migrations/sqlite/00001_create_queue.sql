-- +goose Up

-- A consumer's leases all last as long as its row does.
CREATE TABLE upspout_queue_consumers (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    queue      TEXT NOT NULL,
    expires_at REAL NOT NULL -- in seconds since 1970
);

CREATE TABLE upspout_queue (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    consumer     INTEGER,
    key_consumer INTEGER, -- the consumer again, for an item with a key
    deliveries   INTEGER NOT NULL DEFAULT 0,
    queue        TEXT NOT NULL,
    key          TEXT,
    payload      TEXT NOT NULL
);

CREATE INDEX upspout_queue_order ON upspout_queue (queue, id);
CREATE INDEX upspout_queue_leased_keys ON upspout_queue (key_consumer) WHERE key_consumer IS NOT NULL;
