-- The names, arguments and results that clients are written against.
\i test/pgtap/setup.psql

CREATE VIEW routines AS
SELECT *, replace(format('%s(%s) %s', proname, regexp_replace(
    pg_get_function_arguments(oid), '::\w+| (text|interval|bigint)(?=,| |$)', '', 'g'
), pg_get_function_result(oid)), ', namespace DEFAULT ''default'')', ')') AS signature
FROM pg_proc WHERE pronamespace = 'tenure'::regnamespace;

SELECT set_eq(
    $$SELECT signature FROM routines WHERE pg_get_function_arguments(oid)
      LIKE '%, namespace text DEFAULT ''default''::text'$$,
    ARRAY[
        $$acquire(key, owner, ttl, wait DEFAULT '00:00:00') bigint$$,
        'acquire_or_renew(key, owner, ttl) bigint',
        'renew(key, owner, ttl, token DEFAULT NULL) boolean',
        'transfer(key, from_owner, to_owner, ttl, token DEFAULT NULL) bigint',
        $$release(key, owner, token DEFAULT NULL, hold_at_least DEFAULT '00:00:00') boolean$$,
        'force_release(key) boolean',
        'inspect(key) TABLE(owner text, token bigint, expires_at timestamp with time zone, '
        'remaining_ms bigint)',
        $$acquire_shared(key, owner, ttl, max_holders DEFAULT NULL, wait DEFAULT '00:00:00') bigint$$,
        'acquire_many(keys text[], owner, ttl, max_count DEFAULT NULL) bigint[]',
        $$acquire_all(keys text[], owner, ttl, wait DEFAULT '00:00:00') bigint[]$$,
        'renew_many(keys text[], owner, ttl) boolean[]',
        'release_many(keys text[], owner) boolean[]',
        'fence(key, token, release_at_end boolean DEFAULT false) boolean',
        'key_set(key, value, ttl) boolean',
        'key_add(key, value, ttl) boolean',
        'key_get(key) text',
        'key_take(key) text',
        'key_swap(key, expected, value, ttl) boolean',
        'key_delete(key, expected DEFAULT NULL) boolean',
        'key_incr(key, delta, ttl) bigint',
        'key_expire(key, ttl) boolean',
        'key_persist(key) boolean',
        'key_attach(key, lease, token) boolean',
        'key_inspect(key) TABLE(bytes bigint, expires_at timestamp with time zone, '
        'remaining_ms bigint)',
        'key_scan(prefix, max_count DEFAULT NULL) TABLE(key text, value text, '
        'expires_at timestamp with time zone)',
        'key_set_many(keys text[], new_values text[], ttl) bigint',
        'key_get_many(keys text[]) text[]',
        'key_set_bytes(key, value bytea, ttl) boolean',
        'key_get_bytes(key) bytea',
        'rate_limit(key, max_calls, per, cost DEFAULT 1) bigint',
        $$accept_add(cache, ids bigint[], ttl DEFAULT '00:01:00') bigint$$,
        'accept_consume(cache) bigint[]',
        'accept_take_matching(cache, candidates bigint[]) bigint[]'
    ],
    'each lease, key and cache function has its signature, and ends with the namespace'
);

SELECT is_empty(
    $$SELECT * FROM parameters WHERE type::text <> CASE
        WHEN name ~ '^(key|cache|namespace|prefix|lease|expected|name|role|notify)$|owner$' THEN 'text'
        WHEN name ~ '^(wait|per|hold_at_least)$|ttl$' THEN 'interval'
        WHEN name ~ '^(token|delta|cost|max_.*)$' THEN 'bigint'
        WHEN name = 'value' AND routine <> 'key_set_bytes' THEN 'text' END$$,
    'a parameter''s name decides its type'
);

SELECT is_empty('SELECT proname FROM routines WHERE proisstrict', 'no function is STRICT');
SELECT is_empty($$SELECT proname FROM routines WHERE prorettype = 'void'::regtype$$, 'none is void');
SELECT is_empty('SELECT proname FROM routines GROUP BY 1 HAVING count(*) > 1', 'none is overloaded');
SELECT is_empty('SELECT proname FROM routines WHERE prosecdef', 'none is SECURITY DEFINER');
SELECT is_empty(
    $$SELECT proname FROM routines WHERE provolatile <> 'v' OR proparallel <> 'u'$$,
    'the planner may neither fold a call nor hand it to a parallel worker'
);
SELECT is_empty(
    $$SELECT proname FROM routines JOIN pg_type ON pg_type.oid = prorettype
      WHERE (proretset OR typtype = 'c' OR typname = 'record')
        AND proname !~ '^(read_.*|inspect|key_inspect|key_scan)$'$$,
    'only functions that read return rows'
);

SELECT has_view('tenure', name, format('there is a view %s', name))
FROM unnest('{leases,waiters,keys,accept_caches,namespaces,stats}'::name[]) AS name;
SELECT has_column('tenure', 'stats', name, format('stats has %s', name))
FROM unnest('{entries,used_bytes,reclaimed,flushes,longest_flush_hold_us,stats_reset}'::name[]) AS name;
SELECT is((SELECT count(*) FROM tenure.stats), 1::bigint, 'stats has one row');

SELECT set_eq(
    $$SELECT name, current_setting(name), context FROM pg_settings WHERE name LIKE 'tenure.%'$$,
    $$VALUES ('tenure.max_memory', '256MB', 'sighup'), ('tenure.cleanup_interval', '1s', 'sighup'),
        ('tenure.max_clock_skew', '1s', 'sighup'), ('tenure.synchronous_failover', 'off', 'sighup')$$,
    'the settings have their defaults, and change by reload'
);
SELECT results_eq(
    $$SELECT min_val, max_val, unit FROM pg_settings WHERE name = 'tenure.cleanup_interval'$$,
    $$VALUES ('10', '3600000', 'ms')$$,
    'cleanup_interval goes from 10ms to 1h'
);

SELECT * FROM finish();
