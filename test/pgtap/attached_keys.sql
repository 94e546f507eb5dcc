-- An attached key lives exactly as long as one grant.
\i test/pgtap/setup.psql

CREATE PROCEDURE attach_anew() LANGUAGE sql AS $$
    SELECT tenure.force_release('node'), tenure.key_set('k', '1', '10min');
    SELECT tenure.key_attach('k', 'node', tenure.acquire('node', 'a', '1h'));
$$;
CREATE VIEW sightings AS
SELECT (tenure.key_get('k'), tenure.key_get_many('{k}'), (SELECT count(*) FROM tenure.key_inspect('k')),
    (SELECT count(*) FROM tenure.key_scan('k')), (SELECT count(*) FROM tenure.keys))::text AS seen;

SELECT tenure.acquire('node', 'a', '1h') AS token, tenure.key_set('k', '1', '10min') \gset
SELECT is(tenure.key_attach('absent', 'node', :token), false, 'an absent key cannot be attached');
SELECT is(tenure.key_attach('k', 'other', :token), false, 'nor a key to a free lease');
SELECT is(tenure.key_attach('k', 'node', wrong), false, format('nor by token %s', wrong))
FROM unnest(ARRAY[0, -1, :token + 1]) AS wrong;
SELECT has_left(remaining_ms, '10min', 'the key is as it was') FROM tenure.key_inspect('k');
SELECT ok(tenure.key_attach('k', 'node', :token), 'the token attaches it');
SELECT has_left(remaining_ms, '1h', 'it has the lease''s deadline') FROM tenure.key_inspect('k');
SELECT tenure.renew('node', 'a', '3h') \gset
SELECT has_left(remaining_ms, '3h', 'and follows a renewal') FROM tenure.key_inspect('k');
SELECT results_eq(
    'SELECT lease, token, round(remaining_ms / 36e5) FROM tenure.keys',
    format($$VALUES ('node', %s, 3.0)$$, :token), 'the view names the grant');

-- Cleanup must not go by the deadline that the lease had at first.
SELECT tenure.renew('node', 'a', '2s'), tenure.key_attach('k', 'node', :token), tenure.renew('node', 'a', '1h'),
    pg_sleep(2), tenure.flush_expired() \gset
SELECT is(seen, '(1,{1},1,1,1)', 'it outlives the deadline at which it was attached') FROM sightings;

SELECT 'CALL attach_anew()', format('DO $$BEGIN %s; END$$', ending),
    format($$SELECT is(seen, '(,{NULL},0,0,0)', %L) FROM sightings$$, 'it vanishes at ' || name),
    $$SELECT ok(tenure.key_add('k', '2', '1h'), 'and its name is free')$$
FROM (VALUES
    ('a release', $$PERFORM tenure.release('node', 'a')$$),
    ('a release with hold_at_least', $$PERFORM tenure.release('node', 'a', NULL, '1h')$$),
    ('a force release', $$PERFORM tenure.force_release('node')$$),
    ('a transfer', $$PERFORM tenure.transfer('node', 'a', 'b', '1h')$$),
    ('an expiry', $$CALL expire_lease('node', 'a')$$),
    ('a new grant to the same owner', $$PERFORM tenure.release('node', 'a'), tenure.acquire('node', 'a', '1h')$$)
) AS endings (name, ending) \gexec

SELECT 'CALL attach_anew()', format($f$DO $$BEGIN PERFORM tenure.%s, tenure.release('node', 'a'); END$$ $f$, change),
    format($$SELECT is(tenure.key_get('k'), %L, %L)$$, survivor, format('after %s and a release', change))
FROM (VALUES
    ($$key_set('k', '2', '1h')$$, '2'), ($$key_swap('k', '1', '2', '1h')$$, '2'),
    ($$key_expire('k', '1h')$$, '1'), ($$key_persist('k')$$, '1'), ($$key_incr('k', 1, '1h')$$, NULL),
    ($$key_attach('k', 'next', tenure.acquire('next', 'a', '1h'))$$, '1')
) AS changes (change, survivor) \gexec

SELECT tenure.acquire_shared('s', 'a', '1h') AS a, tenure.acquire_shared('s', 'b', '1h') AS b,
    tenure.key_set_many('{sa,sb}', '{a,b}', '1h') \gset
SELECT tenure.key_attach('sa', 's', :a), tenure.key_attach('sb', 's', :b), tenure.release('s', 'a') \gset
SELECT is(tenure.key_get_many('{sa,sb}'), '{NULL,b}', 'a key follows one holder of a shared lease');

SELECT tenure.create_namespace('other'), tenure.key_set('k', 'v', '1h', 'other') \gset
SELECT is(tenure.key_attach('k', 's', :b, 'other'), false, 'the lease must be in the key''s namespace');

SELECT tenure.reset(), tenure.acquire('node', 'a', '1h') AS token,
    tenure.key_set_many(names, names, '1h') FROM (SELECT ARRAY(SELECT generate_series(1, 500)::text)) AS t (names) \gset
SELECT ok(bool_and(tenure.key_attach(n::text, 'node', :token)), 'many keys are attached')
FROM generate_series(1, 500) AS n;
SELECT tenure.release('node', 'a') \gset
SELECT eventually('SELECT entries = 0 FROM tenure.stats', 'and reclaimed after a release, with no traffic');

SELECT * FROM finish();
