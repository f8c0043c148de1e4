-- +goose Up

-- A consumer's leases all last as long as its row does.
CREATE TABLE upspout_queue_consumers (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue      text COLLATE "C" NOT NULL,
    round      bigint NOT NULL DEFAULT 0, -- shuts out a request that its sender has given up on
    expires_at timestamptz NOT NULL,
    last_items bigint[] NOT NULL DEFAULT '{}' -- of each key that it has leased; the key is taken while the item lasts
);
ALTER TABLE upspout_queue_consumers ALTER last_items SET STORAGE EXTERNAL; -- too short-lived to compress

-- Half of each page stays free and no index holds "consumer", so that leasing an item seldom changes an index.
CREATE TABLE upspout_queue (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    consumer   bigint,
    leased_at  timestamptz,
    deliveries integer NOT NULL DEFAULT 0,
    queue      text COLLATE "C" NOT NULL,
    key        text COLLATE "C",
    payload    text NOT NULL,
    PRIMARY KEY (queue, id)
) WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

-- The key comes first, so that one ordered scan can look up a list of keys.
CREATE INDEX upspout_queue_keys ON upspout_queue (key, queue, id) WHERE key IS NOT NULL;

-- A queue's statistics are always stale, and a plan that reads the whole table makes a backlog quadratic. So these
-- functions turn the alternatives off, and each ORDER BY leaves one index to choose.

-- Leases items after after_id. It also returns, with id 0, each key that had to be passed over because an earlier
-- item of it is out of reach, and one row with id -1 if the consumer is gone. held_lasts has the last item of each
-- key that the consumer still holds.
-- +goose StatementBegin
CREATE FUNCTION upspout_queue_lease(
    me bigint, this_round bigint, lease interval, after_id bigint, max_items integer, max_bytes bigint,
    skipped text[], held_lasts bigint[]
) RETURNS TABLE (id bigint, key text, payload text, deliveries integer)
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET enable_nestloop = off
SET jit = off SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    name text COLLATE "C";
    live bigint[];
    places tid[];
    ids bigint[];
    keys text[] COLLATE "C";
    last_keyed bigint;
    blocked text[];
    lasts bigint[];
BEGIN
    UPDATE upspout_queue_consumers c SET round = this_round, expires_at = clock_timestamp() + lease
    WHERE c.id = me AND c.round < this_round RETURNING c.queue INTO name;
    IF NOT FOUND THEN
        RETURN QUERY VALUES (-1::bigint, '', '', 0);
        RETURN;
    END IF;

    live := ARRAY(SELECT c.id FROM upspout_queue_consumers c WHERE c.queue = name);
    skipped := skipped || ARRAY(
        SELECT held.key FROM upspout_queue_consumers c, unnest(c.last_items) item(id), LATERAL (
            SELECT q.key FROM upspout_queue q WHERE q.queue = name AND q.id = item.id AND q.consumer = c.id OFFSET 0
        ) held WHERE c.queue = name AND c.id <> me);

    SELECT array_agg(s.ctid), array_agg(s.id), array_agg(s.key), max(s.id) FILTER (WHERE s.key IS NOT NULL)
    INTO places, ids, keys, last_keyed
    FROM (
        SELECT l.*, sum(l.size) OVER (ROWS UNBOUNDED PRECEDING) - l.size AS before
        FROM (
            SELECT q.ctid, q.id, q.key, octet_length(q.payload) AS size
            FROM upspout_queue q
            WHERE q.queue = name AND q.id > after_id
              -- A lease newer than this call may belong to a consumer that "live" does not have yet.
              AND (q.consumer IS NULL OR q.consumer <> ALL (live) AND q.leased_at < statement_timestamp())
              AND (q.key IS NULL OR q.key NOT IN (SELECT unnest(skipped)))
            ORDER BY q.id LIMIT max_items FOR UPDATE SKIP LOCKED
        ) l
    ) s WHERE s.before < max_bytes;

    -- An item waits for each earlier one of its key that this consumer neither holds nor is about to.
    IF last_keyed IS NOT NULL THEN
        WITH gaps AS MATERIALIZED (
            SELECT DISTINCT ON (q.key) q.key, q.id FROM upspout_queue q
            WHERE q.key = ANY (keys) AND q.queue = name AND q.id < last_keyed
              AND q.consumer IS DISTINCT FROM me AND q.id NOT IN (SELECT unnest(ids))
            ORDER BY q.key, q.id
        ), found AS (
            SELECT c.*, (c.id > gaps.id) IS TRUE AS waits
            FROM unnest(places, ids, keys) c(place, id, key) LEFT JOIN gaps ON gaps.key = c.key
        )
        SELECT array_agg(f.place) FILTER (WHERE NOT f.waits), array_agg(DISTINCT f.key) FILTER (WHERE f.waits),
            ARRAY(SELECT max(l.id) FROM found l WHERE l.key IS NOT NULL AND NOT l.waits GROUP BY l.key)
        INTO places, blocked, lasts FROM found f;
        UPDATE upspout_queue_consumers c SET last_items = held_lasts || lasts WHERE c.id = me;
        RETURN QUERY SELECT 0::bigint, unnest(blocked), '', 0;
    END IF;

    RETURN QUERY UPDATE upspout_queue q
    SET consumer = me, leased_at = statement_timestamp(), deliveries = q.deliveries + 1
    WHERE q.ctid = ANY (places)
    RETURNING q.id, coalesce(q.key, '') COLLATE "default", q.payload, q.deliveries;
END $$;
-- +goose StatementEnd

-- Deletes the items that the consumer still holds in the ranges firsts[i] to lasts[i], and returns their ids.
-- +goose StatementBegin
CREATE FUNCTION upspout_queue_finish(me bigint, firsts bigint[], lasts bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    name text COLLATE "C" := (SELECT c.queue FROM upspout_queue_consumers c WHERE c.id = me);
BEGIN
    RETURN QUERY DELETE FROM upspout_queue q
    WHERE q.consumer = me AND q.ctid = ANY (ARRAY(
        SELECT held.ctid FROM unnest(firsts, lasts) r(first, last), LATERAL (
            SELECT i.ctid FROM upspout_queue i WHERE i.queue = name AND i.id BETWEEN r.first AND r.last OFFSET 0
        ) held))
    RETURNING q.id;
END $$;
-- +goose StatementEnd
