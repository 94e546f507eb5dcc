-- An accept cache is an ordered set of ids with one deadline.
\i test/pgtap/setup.psql

CREATE FUNCTION left_of(text) RETURNS bigint LANGUAGE sql AS
'SELECT remaining_ms FROM tenure.accept_caches WHERE cache = $1';
CREATE FUNCTION ids(low bigint, high bigint, step int DEFAULT 1) RETURNS bigint[] LANGUAGE sql AS
'SELECT ARRAY(SELECT generate_series(low, high, step))';

SELECT is(tenure.accept_consume('c'), NULL, 'an absent cache gives NULL');
SELECT is(tenure.accept_take_matching('c', '{1}'), NULL, 'to both takers');
SELECT is(tenure.accept_add('c', '{}'), 0::bigint, 'an empty array adds nothing');
SELECT is_empty('TABLE tenure.accept_caches', 'and makes no cache');

SELECT is(tenure.accept_add('c', '{5,3,5,9}'), 3::bigint, 'accept_add counts the new ids');
SELECT ok(left_of('c') BETWEEN 1 AND 60000, 'the TTL is a minute by default');
SELECT is(tenure.accept_add('c', '{9,1,3,7}', '1h'), 2::bigint, 'ids that are there do not count');
SELECT has_left(left_of('c'), '1h', 'adding restarts the deadline');
SELECT is(tenure.accept_add('c', '{5}', '10min'), 0::bigint, 'adding only duplicates');
SELECT has_left(left_of('c'), '10min', 'restarts it too');
SELECT is(tenure.accept_add('c', '{}', '5h'), 0::bigint, 'adding nothing');
SELECT has_left(left_of('c'), '10min', 'does not');
SELECT results_eq(
    'SELECT namespace, cache, ids FROM tenure.accept_caches', $$VALUES ('default', 'c', 5::bigint)$$,
    'the view counts the ids');
SELECT is((tenure.key_get('c'), holders('c'))::text, '(,)', 'a cache is neither a key nor a lease');

SELECT is(tenure.accept_take_matching('c', '{2,4}'), '{}', 'a miss is an empty array');
SELECT is(tenure.accept_take_matching('c', '{}'), '{}', 'also with no candidates');
SELECT is(tenure.accept_take_matching('c', '{7,3,2,3}'), '{3,7}', 'matches come once each, in cache order');
SELECT is(tenure.accept_take_matching('c', '{7,3}'), '{}', 'and are removed');
SELECT has_left(left_of('c'), '10min', 'the deadline stays');
SELECT is(tenure.accept_add('c', '{3}', '1h'), 1::bigint, 'a taken id is new again');
SELECT is(tenure.accept_consume('c'), '{5,9,1,3}', 'accept_consume gives the rest in insertion order');
SELECT is(tenure.accept_consume('c'), NULL, 'and empties the cache');

SELECT tenure.accept_add('c', '{1,2}', '1h') \gset
SELECT is(tenure.accept_take_matching('c', '{2,1}'), '{1,2}', 'taking the last id');
SELECT is(tenure.accept_take_matching('c', '{1}'), NULL, 'empties it too');

SELECT tenure.accept_add(name, '{1,2}', '1ms') FROM unnest('{x,y,z}'::text[]) AS name OFFSET 2 \gset
SELECT pg_sleep(0.002) \gset
SELECT is_empty('TABLE tenure.accept_caches', 'an expired cache is not listed');
SELECT is((tenure.accept_consume('x'), tenure.accept_take_matching('y', '{1}'))::text, '(,)', 'or found');
SELECT is(tenure.accept_add('z', '{2,3}', '1h'), 2::bigint, 'its ids are new again');
SELECT is(tenure.accept_consume('z'), '{2,3}', 'and the others are not revived');

\set extremes '{0,-1,9223372036854775807,-9223372036854775808,4294967296}'
SELECT is(tenure.accept_add('c', :'extremes', '1h'), 5::bigint, 'any bigint is an id');
SELECT is(tenure.accept_take_matching('c', :'extremes'), :'extremes', 'and is found');

-- A sliding window makes the cache grow, and fill with the gaps that takers leave.
SELECT is_empty($$
    SELECT n FROM generate_series(0, 19900, 100) AS n
    WHERE tenure.accept_add('c', ids(n + 1, n + 100), '1h') <> 100
        OR tenure.accept_take_matching('c', ids(n + 100, n + 1, -2)) <> ids(n + 2, n + 100, 2)$$,
    'adding and taking in turns');
SELECT ok(tenure.accept_consume('c') = ids(1, 20000, 2), 'keeps the order');

SELECT is(tenure.accept_add('c', ids(1000000, 1, -1), '1h'), 1000000::bigint, 'a cache holds a million ids');
SELECT refuses($$SELECT tenure.accept_add('c', '{1,0}', '5h')$$, '54000', 'and no more');
SELECT is(tenure.accept_add('c', '{1,2}', '1h'), 0::bigint, 'a full one takes duplicates');
SELECT is(tenure.accept_take_matching('c', '{1}'), '{1}', 'a taken id');
SELECT is(tenure.accept_add('c', '{0}', '1h'), 1::bigint, 'makes room');
SELECT ok(tenure.accept_consume('c') = ids(1000000, 2, -1) || 0::bigint, 'all come back in order');

SELECT * FROM finish();
