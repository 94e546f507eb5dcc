\echo Use "CREATE EXTENSION pg_tenure" to load this file. \quit

-- The owner of a schema can replace what is in it.
DO $$
BEGIN
    IF NOT (SELECT r.rolsuper
            FROM pg_catalog.pg_namespace n JOIN pg_catalog.pg_roles r ON r.oid = n.nspowner
            WHERE n.nspname = 'tenure') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'schema "tenure" exists and is not owned by a superuser',
            HINT = 'Drop or rename the schema, or change its owner.';
    END IF;
END
$$;

COMMENT ON SCHEMA tenure IS 'leases, fencing and expiring keys';

-- The journal

-- Rows fit a page, so nothing is compressed or toasted. Truncation by VACUUM would stall commits.
CREATE TABLE tenure.journal (
    id bigint PRIMARY KEY,
    data bytea NOT NULL
) WITH (vacuum_truncate = off);
ALTER TABLE tenure.journal ALTER data SET STORAGE PLAIN, ALTER data SET STATISTICS 0;
COMMENT ON TABLE tenure.journal IS
'durable state, written only by the background worker';
SELECT pg_catalog.pg_extension_config_dump('tenure.journal', '');

CREATE FUNCTION tenure.guard_journal()
RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_guard_journal';
COMMENT ON FUNCTION tenure.guard_journal IS
'refuses a restore into a database whose store is already in use';

CREATE TRIGGER guard_journal BEFORE INSERT ON tenure.journal
FOR EACH STATEMENT EXECUTE FUNCTION tenure.guard_journal();
COMMENT ON TRIGGER guard_journal ON tenure.journal IS
'refuses a restore into a database whose store is already in use';

-- Leases

CREATE FUNCTION tenure.acquire(
    key text,
    owner text,
    ttl interval,
    wait interval DEFAULT '0',
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_acquire';
COMMENT ON FUNCTION tenure.acquire IS
'takes a free key; returns its fencing token, or NULL';

CREATE FUNCTION tenure.acquire_or_renew(
    key text,
    owner text,
    ttl interval,
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_acquire_or_renew';
COMMENT ON FUNCTION tenure.acquire_or_renew IS
'takes a free key or renews the owner''s lease; returns its token, or NULL';

CREATE FUNCTION tenure.acquire_shared(
    key text,
    owner text,
    ttl interval,
    max_holders bigint DEFAULT NULL,
    wait interval DEFAULT '0',
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_acquire_shared';
COMMENT ON FUNCTION tenure.acquire_shared IS
'takes a read lock, or a place in a semaphore; returns a token, or NULL';

CREATE FUNCTION tenure.acquire_many(
    keys text[],
    owner text,
    ttl interval,
    max_count bigint DEFAULT NULL,
    namespace text DEFAULT 'default'
)
RETURNS bigint[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_acquire_many';
COMMENT ON FUNCTION tenure.acquire_many IS
'takes the free keys in order; returns a token or NULL for each key';

CREATE FUNCTION tenure.acquire_all(
    keys text[],
    owner text,
    ttl interval,
    wait interval DEFAULT '0',
    namespace text DEFAULT 'default'
)
RETURNS bigint[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_acquire_all';
COMMENT ON FUNCTION tenure.acquire_all IS
'takes all the keys or none; returns their tokens, or NULL';

CREATE FUNCTION tenure.renew(
    key text,
    owner text,
    ttl interval,
    token bigint DEFAULT NULL,
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_renew';
COMMENT ON FUNCTION tenure.renew IS
'moves the deadline of a held lease to now + ttl';

CREATE FUNCTION tenure.renew_many(
    keys text[],
    owner text,
    ttl interval,
    namespace text DEFAULT 'default'
)
RETURNS boolean[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_renew_many';
COMMENT ON FUNCTION tenure.renew_many IS
'renews many leases; false marks the lost ones';

CREATE FUNCTION tenure.transfer(
    key text,
    from_owner text,
    to_owner text,
    ttl interval,
    token bigint DEFAULT NULL,
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_transfer';
COMMENT ON FUNCTION tenure.transfer IS
'hands a lease over with no free instant; returns the new token, or NULL';

CREATE FUNCTION tenure.release(
    key text,
    owner text,
    token bigint DEFAULT NULL,
    hold_at_least interval DEFAULT '0',
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_release';
COMMENT ON FUNCTION tenure.release IS
'gives up a held lease';

CREATE FUNCTION tenure.release_many(keys text[], owner text, namespace text DEFAULT 'default')
RETURNS boolean[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_release_many';
COMMENT ON FUNCTION tenure.release_many IS
'gives up many leases; false marks the lost ones';

CREATE FUNCTION tenure.force_release(key text, namespace text DEFAULT 'default')
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_force_release';
COMMENT ON FUNCTION tenure.force_release IS
'ends every lease on a key, whoever holds it';

CREATE FUNCTION tenure.inspect(key text, namespace text DEFAULT 'default')
RETURNS TABLE (
    owner text,
    token bigint,
    expires_at timestamptz,
    remaining_ms bigint
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_inspect';
COMMENT ON FUNCTION tenure.inspect IS
'shows who holds a key';

CREATE FUNCTION tenure.fence(
    key text,
    token bigint,
    release_at_end boolean DEFAULT false,
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_fence';
COMMENT ON FUNCTION tenure.fence IS
'makes this transaction commit only while the lease is held';

CREATE FUNCTION tenure.require_fence()
RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_require_fence';
COMMENT ON FUNCTION tenure.require_fence IS
'trigger (prefix [, column [, namespace]]) that refuses writes without a fence';

-- Expiring keys

CREATE FUNCTION tenure.key_set(key text, value text, ttl interval, namespace text DEFAULT 'default')
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_set';
COMMENT ON FUNCTION tenure.key_set IS
'stores a value';

CREATE FUNCTION tenure.key_set_bytes(
    key text,
    value bytea,
    ttl interval,
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_set_bytes';
COMMENT ON FUNCTION tenure.key_set_bytes IS
'stores a binary value';

CREATE FUNCTION tenure.key_set_many(
    keys text[],
    new_values text[],
    ttl interval,
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_set_many';
COMMENT ON FUNCTION tenure.key_set_many IS
'stores many values; returns their count';

CREATE FUNCTION tenure.key_add(key text, value text, ttl interval, namespace text DEFAULT 'default')
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_add';
COMMENT ON FUNCTION tenure.key_add IS
'stores a value if the key is absent';

CREATE FUNCTION tenure.key_swap(
    key text,
    expected text,
    value text,
    ttl interval,
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_swap';
COMMENT ON FUNCTION tenure.key_swap IS
'replaces a value if it is the expected one';

CREATE FUNCTION tenure.key_get(key text, namespace text DEFAULT 'default')
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_get';
COMMENT ON FUNCTION tenure.key_get IS
'returns a value, or NULL';

CREATE FUNCTION tenure.key_get_bytes(key text, namespace text DEFAULT 'default')
RETURNS bytea
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_get_bytes';
COMMENT ON FUNCTION tenure.key_get_bytes IS
'returns a value as bytes, or NULL';

CREATE FUNCTION tenure.key_get_many(keys text[], namespace text DEFAULT 'default')
RETURNS text[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_get_many';
COMMENT ON FUNCTION tenure.key_get_many IS
'returns a value or NULL for each key';

CREATE FUNCTION tenure.key_take(key text, namespace text DEFAULT 'default')
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_take';
COMMENT ON FUNCTION tenure.key_take IS
'deletes a key and returns its value, or NULL';

CREATE FUNCTION tenure.key_delete(
    key text,
    expected text DEFAULT NULL,
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_delete';
COMMENT ON FUNCTION tenure.key_delete IS
'deletes a key, if its value is the expected one where that is given';

CREATE FUNCTION tenure.key_incr(
    key text,
    delta bigint,
    ttl interval,
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_incr';
COMMENT ON FUNCTION tenure.key_incr IS
'adds to a counter; ttl applies when the call creates it';

CREATE FUNCTION tenure.key_expire(key text, ttl interval, namespace text DEFAULT 'default')
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_expire';
COMMENT ON FUNCTION tenure.key_expire IS
'moves the deadline of a key to now + ttl';

CREATE FUNCTION tenure.key_persist(key text, namespace text DEFAULT 'default')
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_persist';
COMMENT ON FUNCTION tenure.key_persist IS
'makes a key permanent';

CREATE FUNCTION tenure.key_attach(
    key text,
    lease text,
    token bigint,
    namespace text DEFAULT 'default'
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_attach';
COMMENT ON FUNCTION tenure.key_attach IS
'makes a key live exactly as long as a grant';

CREATE FUNCTION tenure.key_inspect(key text, namespace text DEFAULT 'default')
RETURNS TABLE (
    bytes bigint,
    expires_at timestamptz,
    remaining_ms bigint
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_inspect';
COMMENT ON FUNCTION tenure.key_inspect IS
'shows the size and deadline of a key';

CREATE FUNCTION tenure.key_scan(
    prefix text,
    max_count bigint DEFAULT NULL,
    namespace text DEFAULT 'default'
)
RETURNS TABLE (
    key text,
    value text,
    expires_at timestamptz
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_key_scan';
COMMENT ON FUNCTION tenure.key_scan IS
'lists the keys that start with a prefix, in no order';

CREATE FUNCTION tenure.rate_limit(
    key text,
    max_calls bigint,
    per interval,
    cost bigint DEFAULT 1,
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_rate_limit';
COMMENT ON FUNCTION tenure.rate_limit IS
'returns 0 if the call is allowed, else the milliseconds to wait';

-- Accept caches

CREATE FUNCTION tenure.accept_add(
    cache text,
    ids bigint[],
    ttl interval DEFAULT '60s',
    namespace text DEFAULT 'default'
)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_accept_add';
COMMENT ON FUNCTION tenure.accept_add IS
'appends ids and restarts the deadline; returns how many were new';

CREATE FUNCTION tenure.accept_consume(cache text, namespace text DEFAULT 'default')
RETURNS bigint[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_accept_consume';
COMMENT ON FUNCTION tenure.accept_consume IS
'empties a cache and returns its ids in order, or NULL';

CREATE FUNCTION tenure.accept_take_matching(
    cache text,
    candidates bigint[],
    namespace text DEFAULT 'default'
)
RETURNS bigint[]
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_accept_take_matching';
COMMENT ON FUNCTION tenure.accept_take_matching IS
'removes and returns the cached ids among the candidates; NULL if the cache is empty';

-- Administration

CREATE FUNCTION tenure.create_namespace(
    name text,
    durable boolean DEFAULT true,
    role text DEFAULT NULL,
    max_ttl interval DEFAULT NULL,
    max_memory bigint DEFAULT NULL,
    notify text DEFAULT NULL
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_create_namespace';
COMMENT ON FUNCTION tenure.create_namespace IS
'creates a namespace, at once and whatever becomes of the transaction';

CREATE FUNCTION tenure.alter_namespace(
    name text,
    role text DEFAULT NULL,
    max_ttl interval DEFAULT NULL,
    max_memory bigint DEFAULT NULL,
    notify text DEFAULT NULL
)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_alter_namespace';
COMMENT ON FUNCTION tenure.alter_namespace IS
'changes a namespace; NULL keeps a setting, and an empty string or 0 clears it';

CREATE FUNCTION tenure.drop_namespace(name text)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_drop_namespace';
COMMENT ON FUNCTION tenure.drop_namespace IS
'drops a namespace and everything in it';

CREATE FUNCTION tenure.flush_expired()
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_flush_expired';
COMMENT ON FUNCTION tenure.flush_expired IS
'reclaims expired entries now; returns their count';

CREATE FUNCTION tenure.reset()
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_reset';
COMMENT ON FUNCTION tenure.reset IS
'drops every lease, key and cache in this database';

CREATE FUNCTION tenure.reset_stats()
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_reset_stats';
COMMENT ON FUNCTION tenure.reset_stats IS
'zeroes the counters in tenure.stats';

-- Views

CREATE FUNCTION tenure.read_leases()
RETURNS TABLE (
    namespace text,
    key text,
    owner text,
    token bigint,
    shared boolean,
    released boolean,
    expires_at timestamptz,
    remaining_ms bigint
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_leases';
COMMENT ON FUNCTION tenure.read_leases IS
'rows of the view tenure.leases';

CREATE VIEW tenure.leases AS SELECT * FROM tenure.read_leases();
COMMENT ON VIEW tenure.leases IS
'leases that keep a key taken, in the namespaces that the caller may use';

CREATE FUNCTION tenure.read_waiters()
RETURNS TABLE (
    namespace text,
    key text,
    owner text,
    pid integer,
    shared boolean,
    ticket bigint,
    waiting_since timestamptz,
    gives_up_at timestamptz
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_waiters';
COMMENT ON FUNCTION tenure.read_waiters IS
'rows of the view tenure.waiters';

CREATE VIEW tenure.waiters AS SELECT * FROM tenure.read_waiters();
COMMENT ON VIEW tenure.waiters IS
'calls that wait for a lease; the lowest ticket on a key is served first';

CREATE FUNCTION tenure.read_keys()
RETURNS TABLE (
    namespace text,
    key text,
    bytes bigint,
    expires_at timestamptz,
    remaining_ms bigint,
    lease text,
    token bigint
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_keys';
COMMENT ON FUNCTION tenure.read_keys IS
'rows of the view tenure.keys';

CREATE VIEW tenure.keys AS SELECT * FROM tenure.read_keys();
COMMENT ON VIEW tenure.keys IS
'live keys, in the namespaces that the caller may use';

CREATE FUNCTION tenure.read_accept_caches()
RETURNS TABLE (
    namespace text,
    cache text,
    ids bigint,
    expires_at timestamptz,
    remaining_ms bigint
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_accept_caches';
COMMENT ON FUNCTION tenure.read_accept_caches IS
'rows of the view tenure.accept_caches';

CREATE VIEW tenure.accept_caches AS SELECT * FROM tenure.read_accept_caches();
COMMENT ON VIEW tenure.accept_caches IS
'live accept caches, in the namespaces that the caller may use';

CREATE FUNCTION tenure.read_namespaces()
RETURNS TABLE (
    name text,
    durable boolean,
    role text,
    max_ttl interval,
    max_memory bigint,
    notify text,
    used_bytes bigint,
    paused_until timestamptz
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_namespaces';
COMMENT ON FUNCTION tenure.read_namespaces IS
'rows of the view tenure.namespaces';

CREATE VIEW tenure.namespaces AS SELECT * FROM tenure.read_namespaces();
COMMENT ON VIEW tenure.namespaces IS
'namespaces that the caller may use';

CREATE FUNCTION tenure.read_stats()
RETURNS TABLE (
    entries bigint,
    leases bigint,
    keys bigint,
    accept_caches bigint,
    waiters bigint,
    used_bytes bigint,
    max_bytes bigint,
    mapped_bytes bigint,
    grants bigint,
    renewals bigint,
    transfers bigint,
    releases bigint,
    expirations bigint,
    conflicts bigint,
    waits bigint,
    lost_fences bigint,
    refusals bigint,
    lock_waits bigint,
    reclaimed bigint,
    visited bigint,
    flushes bigint,
    longest_flush_hold_us bigint,
    cleanup_lag_ms bigint,
    commits bigint,
    compactions bigint,
    journal_bytes bigint,
    journal_backlog_bytes bigint,
    journal_lag_ms bigint,
    paused_namespaces bigint,
    worker_pid integer,
    worker_error text,
    loaded_at timestamptz,
    stats_reset timestamptz
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_stats';
COMMENT ON FUNCTION tenure.read_stats IS
'rows of the view tenure.stats';

CREATE VIEW tenure.stats AS SELECT * FROM tenure.read_stats();
COMMENT ON VIEW tenure.stats IS
'size, contention and health of the store';

CREATE FUNCTION tenure.read_partitions()
RETURNS TABLE (
    partition integer,
    entries bigint,
    lock_waits bigint,
    reclaimed bigint,
    visited bigint,
    slices bigint,
    flushes bigint,
    last_flush_at timestamptz
)
LANGUAGE c AS 'MODULE_PATHNAME', 'tenure_read_partitions';
COMMENT ON FUNCTION tenure.read_partitions IS
'rows of the view tenure.partitions';

CREATE VIEW tenure.partitions AS SELECT * FROM tenure.read_partitions();
COMMENT ON VIEW tenure.partitions IS
'size and cleanup of each partition of the store';

-- Privileges

-- Take back whatever ALTER DEFAULT PRIVILEGES has handed out.
DO $$
DECLARE
    revocation text;
BEGIN
    FOR revocation IN
        SELECT DISTINCT pg_catalog.format(
            'REVOKE ALL ON %s FROM %s', o.object,
            CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::pg_catalog.regrole::text END)
        FROM (
            SELECT 'SCHEMA tenure', nspacl, nspowner
            FROM pg_catalog.pg_namespace
            WHERE nspname = 'tenure'
                AND xmin = (SELECT xmin FROM pg_catalog.pg_extension WHERE extname = 'pg_tenure')
            UNION ALL
            SELECT 'ALL TABLES IN SCHEMA tenure', relacl, relowner
            FROM pg_catalog.pg_class WHERE relnamespace = 'tenure'::pg_catalog.regnamespace
            UNION ALL
            SELECT 'ALL FUNCTIONS IN SCHEMA tenure', proacl, proowner
            FROM pg_catalog.pg_proc WHERE pronamespace = 'tenure'::pg_catalog.regnamespace
        ) AS o (object, acl, owner), pg_catalog.aclexplode(o.acl) AS a
        WHERE a.grantee <> o.owner
    LOOP
        EXECUTE revocation;
    END LOOP;
END
$$;

-- Each call checks the caller's right to its namespace.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA tenure TO PUBLIC;
REVOKE EXECUTE ON FUNCTION
tenure.force_release, tenure.flush_expired, tenure.reset, tenure.reset_stats,
tenure.create_namespace, tenure.alter_namespace, tenure.drop_namespace, tenure.guard_journal
FROM PUBLIC;
GRANT SELECT ON tenure.leases, tenure.waiters, tenure.keys, tenure.accept_caches, tenure.namespaces
TO PUBLIC;

-- This one grant of USAGE opens no namespace.
GRANT USAGE ON SCHEMA tenure TO pg_monitor;
GRANT SELECT ON tenure.stats, tenure.partitions TO pg_monitor;
