-- +goose Up

-- A consumer's leases all last as long as its row does.
CREATE TABLE upspout_queue_consumers (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue      text COLLATE "C" NOT NULL,
    round      bigint NOT NULL DEFAULT 0, -- shuts out a request that its sender has given up on
    expires_at timestamptz NOT NULL
);

-- Half of each page stays free and no index holds "consumer", so that leasing an item seldom changes an index.
CREATE TABLE upspout_queue (
    id           bigint GENERATED ALWAYS AS IDENTITY,
    consumer     bigint,
    key_consumer bigint, -- the consumer again, on each key's last item in a lease
    leased_at    timestamptz,
    deliveries   integer NOT NULL DEFAULT 0,
    queue        text COLLATE "C" NOT NULL,
    key          text COLLATE "C",
    payload      text NOT NULL,
    PRIMARY KEY (queue, id)
) WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

CREATE INDEX upspout_queue_keys ON upspout_queue (queue, key, id) WHERE key IS NOT NULL;
CREATE INDEX upspout_queue_leased_keys ON upspout_queue (key_consumer) WHERE key_consumer IS NOT NULL;

-- A queue's statistics are always stale, and a plan that reads the whole table makes a backlog quadratic. So these
-- functions turn the alternatives off, and each ORDER BY leaves one index to choose.

-- Leases items after after_id. It also returns, with id 0, each key that had to be passed over because an earlier
-- item of it is out of reach, and one row with id -1 if the consumer is gone.
-- +goose StatementBegin
CREATE FUNCTION upspout_queue_lease(
    me bigint, this_round bigint, lease interval, after_id bigint, max_items integer, max_bytes bigint, skipped text[]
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
    keyed boolean;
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
        SELECT q.key FROM upspout_queue q WHERE q.key_consumer = ANY (array_remove(live, me)) ORDER BY q.key_consumer);

    SELECT array_agg(s.ctid), array_agg(s.id), array_agg(s.key), bool_or(s.key IS NOT NULL)
    INTO places, ids, keys, keyed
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
    IF keyed THEN
        WITH gaps AS MATERIALIZED (
            SELECT k.key, (
                SELECT q.id FROM upspout_queue q
                WHERE q.queue = name AND q.key >= k.key AND q.key <= k.key
                  AND q.consumer IS DISTINCT FROM me AND q.id NOT IN (SELECT unnest(ids))
                ORDER BY q.key, q.id LIMIT 1) AS id
            FROM (SELECT DISTINCT unnest(keys) AS key) k WHERE k.key IS NOT NULL
        ), found AS (
            SELECT c.*, (c.id > gaps.id) IS TRUE AS waits
            FROM unnest(places, ids, keys) c(place, id, key) LEFT JOIN gaps ON gaps.key = c.key
        )
        SELECT array_agg(f.place) FILTER (WHERE NOT f.waits), array_agg(DISTINCT f.key) FILTER (WHERE f.waits),
            ARRAY(SELECT max(l.id) FROM found l WHERE l.key IS NOT NULL AND NOT l.waits GROUP BY l.key)
        INTO places, blocked, lasts FROM found f;
        RETURN QUERY SELECT 0::bigint, unnest(blocked), '', 0;
    END IF;

    RETURN QUERY UPDATE upspout_queue q
    SET consumer = me, key_consumer = CASE WHEN q.id IN (SELECT unnest(lasts)) THEN me END,
        leased_at = statement_timestamp(), deliveries = q.deliveries + 1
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
