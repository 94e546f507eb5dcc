-- The functions on many leases or keys.
\i test/pgtap/setup.psql

SELECT tenure.acquire('taken', 'rival', '1h') AS rival \gset

SELECT tenure.acquire_many('{a,taken,b}', 'me', '1h') AS tokens \gset
SELECT is(granted(:'tokens'), '+-+', 'acquire_many takes the free keys');
SELECT is(
    :'tokens'::bigint[],
    ARRAY[(SELECT token FROM tenure.inspect('a')), NULL, (SELECT token FROM tenure.inspect('b'))],
    'and puts each token beside its key');
SELECT is(granted(tenure.acquire_many('{a,c,taken,d,e}', 'me', '1h', 2)), '-+-+-', 'max_count counts grants');
SELECT is(holders('e'), NULL, 'and leaves the rest free');
SELECT is(granted(tenure.acquire_many('{e}', 'me', '1h', 0)), '-', 'even if it is 0');
SELECT is(granted(tenure.acquire_many('{e,e,f}', 'me', '1h', 2)), '+-+', 'a repeated key is granted once');

SELECT is(tenure.acquire_all('{g,taken,h}', 'me', '1h'), NULL, 'acquire_all gives NULL if a key is taken');
SELECT is(tenure.acquire_all('{g,a}', 'me', '1h'), NULL, 'also by the same owner');
SELECT is(tenure.acquire_all('{g,taken}', 'me', '1h', '20ms'), NULL, 'also after a wait');
SELECT is(concat(holders('g'), holders('h')), '', 'and then takes none');
SELECT tenure.acquire_all('{h,g,h}', 'me', '1h') AS tokens \gset
SELECT is(
    :'tokens'::bigint[], ARRAY[h.token, g.token, h.token], 'a repeated key has its one token at each place')
FROM tenure.inspect('g') AS g, tenure.inspect('h') AS h;
SELECT is(
    granted(tenure.acquire_all(ARRAY(SELECT 'all' || generate_series(1, 1000)), 'me', '1h')),
    repeat('+', 1000), 'acquire_all takes 1,000 keys');
SELECT tenure.acquire('soon', 'rival', '200ms') IS NULL AS late \gset
SELECT is(granted(tenure.acquire_all('{i,soon}', 'me', '1h', '3min')), '++', 'and waits for the last one');

CALL expire_lease('b', 'me');
SELECT is(
    tenure.renew_many('{a,taken,b,absent,a}', 'me', '5h'), '{t,f,f,f,t}', 'renew_many says which were lost');
SELECT has_left(remaining_ms, '5h', 'renews the others') FROM tenure.inspect('a');
SELECT has_left(remaining_ms, '1h', 'and leaves a rival''s deadline') FROM tenure.inspect('taken');
SELECT is(
    tenure.release_many('{a,taken,b,c,a}', 'me'), '{t,f,f,t,f}', 'release_many releases a repeated key once');
SELECT is(concat(holders('a'), holders('c'), holders('taken')), 'rival', 'and only its owner''s leases');

SELECT is(tenure.key_set_many('{x,y,x}', '{1,"",3}', '1h'), 3::bigint, 'key_set_many returns the count');
SELECT is(tenure.key_get_many('{y,absent,x,y}'), '{"",NULL,3,""}', 'the last value of a repeated key stays');
SELECT has_left(remaining_ms, '1h', 'with the TTL') FROM tenure.key_inspect('y');
CALL expire_key('y');
SELECT is(tenure.key_get_many('{x,y}'), '{3,NULL}', 'key_get_many skips an expired key');

SELECT is(
    (tenure.acquire_many('{}', 'me', '1h'), tenure.acquire_all('{}', 'me', '1h'), tenure.renew_many('{}', 'me', '1h'),
     tenure.release_many('{}', 'me'), tenure.key_get_many('{}'), tenure.key_set_many('{}', '{}', '1h'))::text,
    '({},{},{},{},{},0)', 'empty gives empty');
SELECT is(tenure.key_get_many('{}'), '{}', 'which equals any other empty array');
SELECT is(
    concat(array_dims(tenure.acquire_many(k, 'me', '1h')), array_dims(tenure.renew_many(k, 'me', '1h')),
        array_dims(tenure.release_many(k, 'me')), array_dims(tenure.key_get_many(k))),
    repeat('[-1:0]', 4), 'a result has the subscripts of its keys')
FROM (VALUES ('[-1:0]={p,q}'::text[])) AS given (k);

-- The largest arrays

SELECT tenure.create_namespace('big', durable => false, max_ttl => '1h') \gset
CREATE TABLE million AS SELECT ARRAY(SELECT generate_series(1, 1000000)::text) AS names;
SELECT is(cardinality(array_remove(tenure.acquire_many(names, 'me', '1h', NULL, 'big'), NULL)), 1000000,
    'a million leases are taken') FROM million;
SELECT ok(true = all(tenure.renew_many(names, 'me', '1h', 'big')), 'renewed') FROM million;
SELECT ok(true = all(tenure.release_many(names, 'me', 'big')), 'and released') FROM million;
SELECT is(tenure.key_set_many(names, names, '1h', 'big'), 1000000::bigint, 'a million keys are set') FROM million;
SELECT ok(tenure.key_get_many(names, 'big') = names, 'and read') FROM million;

SELECT * FROM finish();
