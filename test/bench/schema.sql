-- The tables that pg_tenure is compared with, and the loops that are timed inside the server.

SELECT tenure.create_namespace('memory', durable => false, max_ttl => '1h');

-- Only the key is indexed and pages are half empty, so that updates are heap-only.
CREATE TABLE logged_leases (
    key text COLLATE "C" PRIMARY KEY,
    owner text NOT NULL,
    token bigint NOT NULL,
    expires_at timestamptz NOT NULL
) WITH (fillfactor = 50);
CREATE UNLOGGED TABLE unlogged_leases (LIKE logged_leases INCLUDING ALL) WITH (fillfactor = 50);

CREATE TABLE logged_keys (
    key text COLLATE "C" PRIMARY KEY,
    value text,
    counter bigint,
    expires_at timestamptz NOT NULL
) WITH (fillfactor = 50);
ALTER TABLE logged_keys ALTER value SET STORAGE EXTERNAL;
CREATE UNLOGGED TABLE unlogged_keys (LIKE logged_keys INCLUDING ALL) WITH (fillfactor = 50);

CREATE UNLOGGED TABLE fenced (n bigint);
CREATE UNLOGGED TABLE guarded (n bigint);
CREATE TRIGGER require_fence BEFORE INSERT ON guarded
FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('guard');

CREATE UNLOGGED TABLE holds (pid integer, granted timestamptz, released timestamptz);

-- Splits a range of keys into arrays of at most 1,000. Neighbours go to different arrays, so
-- the keys of a timed batch do not lie side by side in memory.
CREATE FUNCTION key_batches(first bigint, total bigint, step bigint DEFAULT 1)
RETURNS SETOF text[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT (first + step * generate_series(batch, total - 1, batches))::text)
    FROM div(total + 999, 1000) AS d, int8(d) AS batches, generate_series(0, batches - 1) AS batch
$$;

CREATE FUNCTION fill_leases(first bigint, total bigint, owner text, ttl interval, namespace text)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    granted bigint := 0;
    batches CURSOR FOR SELECT key_batches(first, total) AS keys;
BEGIN
    FOR batch IN batches LOOP
        granted := granted + cardinality(
            array_remove(tenure.acquire_many(batch.keys, owner, ttl, NULL, namespace), NULL));
    END LOOP;
    RETURN granted;
END
$$;

CREATE FUNCTION microseconds(span interval) RETURNS float8 LANGUAGE sql
RETURN date_part('epoch', span) * 1e6;

-- Takes and gives up one lock for as long as asked, and records each hold.
CREATE FUNCTION contend(advisory boolean, span interval) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    stop timestamptz := clock_timestamp() + span;
    owner text := pg_backend_pid();
    grants timestamptz[];
    releases timestamptz[];
    granted timestamptz;
    released timestamptz;
    ok boolean;
BEGIN
    LOOP
        ok := CASE WHEN advisory THEN pg_advisory_lock(1) IS NOT NULL
            ELSE tenure.acquire('contended', owner, '60s', '60s', 'memory') IS NOT NULL END;
        granted := clock_timestamp();
        ASSERT ok, 'the lock was not granted';
        released := clock_timestamp();
        ok := CASE WHEN advisory THEN pg_advisory_unlock(1)
            ELSE tenure.release('contended', owner, namespace => 'memory') END;
        ASSERT ok, 'the lock was not released';
        grants := grants || granted;
        releases := releases || released;
        EXIT WHEN released > stop;
    END LOOP;
    INSERT INTO holds SELECT pg_backend_pid(), unnest(grants), unnest(releases);
    RETURN true;
END
$$;

-- Waits for a lease to run out, and returns how many microseconds after its deadline it has it.
CREATE FUNCTION take_over(key text, namespace text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    deadline timestamptz;
BEGIN
    WHILE deadline IS NULL LOOP
        PERFORM tenure.acquire(key, 'old', (10 + random()) * interval '1ms', '0', namespace);
        SELECT expires_at INTO deadline FROM tenure.inspect(key, namespace);
    END LOOP;
    ASSERT tenure.acquire(key, 'new', '60s', '60s', namespace) IS NOT NULL, 'no takeover';
    RETURN microseconds(clock_timestamp() - deadline);
END
$$;

-- Commits so many transactions, fenced if there is a token, and gives the microseconds for each.
CREATE PROCEDURE transact(total bigint, token bigint, writing boolean, OUT cost float8)
LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz := clock_timestamp();
    ok boolean;
BEGIN
    FOR i IN 1 .. total LOOP
        IF token IS NOT NULL THEN
            ok := tenure.fence('fenced', token);
        END IF;
        IF writing THEN
            INSERT INTO fenced VALUES (i);
        END IF;
        COMMIT;
    END LOOP;
    cost := microseconds(clock_timestamp() - start) / total;
END
$$;

-- Runs a query on each of so many arrays of fresh keys ($1) and of numbers ($2), and returns the
-- nanoseconds for each element. The query returns how many elements it succeeded on.
CREATE FUNCTION time_batches(query text, first bigint, size bigint, calls bigint)
RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    spent interval := '0';
    start timestamptz;
    numbers bigint[];
    keys text[];
    done bigint;
BEGIN
    FOR i IN 0 .. calls - 1 LOOP
        numbers := ARRAY(SELECT first + i * size + generate_series(0, size - 1));
        keys := numbers::text[];
        start := clock_timestamp();
        EXECUTE query INTO done USING keys, numbers;
        spent := spent + (clock_timestamp() - start);
        ASSERT done = size, format('%s succeeded on %s of %s', query, done, size);
    END LOOP;
    RETURN microseconds(spent) * 1000 / (size * calls);
END
$$;
