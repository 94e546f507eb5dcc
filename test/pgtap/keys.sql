-- Expiring keys, counters and rate limits.
\i test/pgtap/setup.psql

CREATE FUNCTION left_of(text) RETURNS bigint LANGUAGE sql AS 'SELECT remaining_ms FROM tenure.key_inspect($1)';

-- A key that has expired must answer as one that never was.
SELECT tenure.key_set('expired', 'v', '1ms'), pg_sleep(0.002) \gset
SELECT is(
    (tenure.key_get(name), tenure.key_get_bytes(name), tenure.key_swap(name, 'v', 'w', '1h'),
     tenure.key_swap(name, '', 'w', '1h'), tenure.key_expire(name, '1h'), tenure.key_persist(name),
     tenure.key_take(name), tenure.key_delete(name), (SELECT count(*) FROM tenure.key_inspect(name)),
     (SELECT count(*) FROM tenure.key_scan(name)), (SELECT count(*) FROM tenure.keys))::text,
    '(,,f,f,f,f,,f,0,0,0)', format('nothing finds an %s key', name))
FROM unnest('{expired,absent}'::text[]) AS name;

SELECT ok(tenure.key_add('k', 'one', '1h'), 'key_add sets an absent key');
SELECT is(tenure.key_add('k', 'two', '5h'), false, 'and not a present one');
SELECT is(tenure.key_get('k'), 'one', 'whose value stays');
SELECT has_left(left_of('k'), '1h', 'with its deadline');
SELECT is(tenure.key_get_many('{K,"k "}'), '{NULL,NULL}', 'keys compare byte for byte');
SELECT ok(tenure.key_set('k', 'three', '2h'), 'key_set overwrites');
SELECT results_eq(
    $$SELECT bytes, round(extract(epoch FROM expires_at - now()) / 3600) FROM tenure.key_inspect('k')$$,
    'VALUES (5::bigint, 2.0)', 'key_inspect shows the new size and deadline');
SELECT results_eq(
    'SELECT namespace, key, bytes, round(remaining_ms / 36e5), lease, token FROM tenure.keys',
    $$VALUES ('default', 'k', 5::bigint, 2.0, NULL, NULL::bigint)$$, 'and so does the view');

SELECT is(tenure.key_swap('k', other, 'x', '5h'), false, format('key_swap does not take %L for the value', other))
FROM unnest('{thre,threee,Three,""}'::text[]) AS other;
SELECT has_left(left_of('k'), '2h', 'and leaves the deadline');
SELECT ok(tenure.key_swap('k', 'three', '', '3h'), 'it swaps the expected value');
SELECT is(tenure.key_get('k'), '', 'an empty value is not NULL');
SELECT has_left(left_of('k'), '3h', 'a swap sets the deadline');

SELECT is(tenure.key_delete('k', 'x'), false, 'key_delete leaves another value');
SELECT ok(tenure.key_delete('k', ''), 'and deletes the expected one');
SELECT ok(tenure.key_add('k', 'four', '1h'), 'so the key is absent');
SELECT is(tenure.key_delete('k', ''), false, 'an empty expectation is not none');
SELECT is(tenure.key_take('k'), 'four', 'key_take returns the value');
SELECT is(tenure.key_take('k'), NULL, 'once');
SELECT tenure.key_set('k', 'five', '1h') \gset
SELECT ok(tenure.key_delete('k'), 'key_delete needs no expectation');
SELECT is(tenure.key_get('k'), NULL, 'and the key is gone');

-- Deadlines

SELECT tenure.key_set('k', 'v', '1h') \gset
SELECT ok(tenure.key_expire('k', '366 days'), 'key_expire moves the deadline');
SELECT has_left(left_of('k'), '8784h', 'as far as 366 days');
SELECT ok(tenure.key_persist('k'), 'key_persist removes it');
SELECT is((SELECT i::text FROM tenure.key_inspect('k') AS i), '(1,,)', 'a permanent key has no times');
SELECT is((SELECT s::text FROM tenure.key_scan('k') AS s), '(k,v,)', 'in a scan either');
SELECT ok(tenure.key_set('k', 'v', '1h'), 'a permanent key is set again');
SELECT has_left(left_of('k'), '1h', 'and has a deadline again');
SELECT tenure.key_persist('k') \gset
CALL expire_key('k');
SELECT ok(tenure.key_add('k', 'v', '1h'), 'key_expire ends a permanent key, and key_add takes its place');

-- Scans

SELECT tenure.key_set_many('{p:1,p:2,p:,p,q:1,p%,P:3}', '{a,b,c,d,e,f,g}', '1h') \gset
SELECT bag_eq($$SELECT key || '=' || value FROM tenure.key_scan('p:')$$, '{p:1=a,p:2=b,p:=c}'::text[],
    'key_scan lists the keys with a prefix');
SELECT bag_eq($$SELECT key FROM tenure.key_scan('p%')$$, '{p%}'::text[], 'which is not a pattern');
SELECT bag_eq($$SELECT key FROM tenure.key_scan('')$$, 'SELECT key FROM tenure.keys', 'and may be empty');
SELECT is((SELECT count(*) FROM tenure.key_scan('p:', n)), least(n, 3), format('max_count %s', n))
FROM unnest('{0,2,3,4}'::bigint[]) AS n;
SELECT ok(expires_at - now() BETWEEN '58min' AND '62min', 'a scan gives the deadline') FROM tenure.key_scan('q');

-- Counters

SELECT is(tenure.key_incr('n', 5, '1h'), 5::bigint, 'a counter starts from 0');
SELECT is(tenure.key_incr('n', -7, '5h'), -2::bigint, 'and goes both ways');
SELECT is(tenure.key_get('n'), '-2', 'it reads as text');
SELECT has_left(left_of('n'), '1h', 'the TTL applies only at creation');
SELECT tenure.key_persist('n'), tenure.key_incr('n', 0, '1h') \gset
SELECT is((SELECT i::text FROM tenure.key_inspect('n') AS i), '(2,,)', 'a permanent counter stays so');
CALL expire_key('n');
SELECT is(tenure.key_incr('n', 1, '2h'), 1::bigint, 'an expired counter starts again');
SELECT has_left(left_of('n'), '2h', 'with the TTL');
SELECT is(tenure.key_incr('n', 9223372036854775806, '1h'), 9223372036854775807, 'it reaches the largest bigint');
SELECT refuses($$SELECT tenure.key_incr('n', 1, '1h')$$, '22003', 'and does not wrap');
SELECT tenure.key_set('n', '-9223372036854775807', '1h') \gset
SELECT is(tenure.key_incr('n', -1, '1h')::text, '-9223372036854775808', 'a set value counts down to the smallest');
SELECT refuses($$SELECT tenure.key_incr('n', -1, '1h')$$, '22003', 'and does not wrap there');
SELECT refuses($$SELECT tenure.key_incr('n', 1, '1h')$$, '22023', format('%L is not a counter', bad))
FROM unnest(ARRAY['', ' ', 'x', '1x', '1.5', '1 2', '-', '9223372036854775808', repeat('1', 100)]) AS bad
WHERE tenure.key_set('n', bad, '1h');

-- Rate limits

SELECT is(
    ARRAY(SELECT tenure.rate_limit('r', 4, '4h') = 0 FROM generate_series(1, 6)), '{t,t,t,t,f,f}',
    'rate_limit allows a burst of max_calls');
SELECT has_left(tenure.rate_limit('r', 4, '4h'), '1h', 'then the wait is one interval: refusals cost nothing');
SELECT has_left(tenure.rate_limit('r', 4, '4h', 3), '3h', 'or one for each unit of cost');
SELECT has_left(left_of('r'), '4h', 'the key lasts until the allowance is whole again');
SELECT is(
    ARRAY(SELECT tenure.rate_limit('c', 10, '10h', cost) = 0 FROM unnest('{6,5,4,1}'::bigint[]) AS cost),
    '{t,f,t,f}', 'a call is allowed if its cost fits');
SELECT ok(tenure.key_delete('c'), 'deleting the key');
SELECT is(tenure.rate_limit('c', 10, '10h', 10), 0::bigint, 'restores the allowance');
SELECT is(
    (SELECT count(*) FROM generate_series(1, 10) WHERE tenure.rate_limit('odd', 7, '1 day') = 0), 7::bigint,
    'a period that max_calls does not divide allows just as many');
SELECT tenure.rate_limit('w', 2, '400ms', 2), pg_sleep(tenure.rate_limit('w', 2, '400ms') / 1000.0) \gset
SELECT is(tenure.rate_limit('w', 2, '400ms'), 0::bigint, 'a caller that waits as told is allowed');
SELECT refuses($$SELECT tenure.rate_limit('k', 4, '4h')$$, '22023', 'another value is not taken for a limit');
SELECT refuses($$SELECT tenure.key_incr('r', 1, '1h')$$, '22023', 'nor a limit for a counter');

SELECT * FROM finish();
