-- Namespaces, their quotas, and reset().
\i test/pgtap/setup.psql

CREATE VIEW definitions AS
SELECT name, (durable, role, max_ttl, max_memory, notify, paused_until)::text AS settings FROM tenure.namespaces;
CREATE FUNCTION settings_of(text) RETURNS text LANGUAGE sql AS 'SELECT settings FROM definitions WHERE name = $1';
CREATE ROLE team;

SELECT results_eq('TABLE definitions', $$VALUES ('default', '(t,,24:00:00,,,)')$$, 'there is one namespace at first');
SELECT ok(tenure.create_namespace('n'), 'a namespace is created');
SELECT is(settings_of('n'), '(t,,24:00:00,,,)', 'durable, with TTLs of up to a day');
SELECT ok(tenure.create_namespace('fast', false), 'or not durable');
SELECT is(settings_of('fast'), '(f,,00:01:00,,,)', 'with TTLs of up to a minute, and no pause');
SELECT ok(tenure.create_namespace('all', true, 'team', '2h', 1000000, 'events'), 'or with every option');
SELECT is(settings_of('all'), '(t,team,02:00:00,1000000,events,)', 'which the view shows');
SELECT refuses($$SELECT tenure.acquire('k', 'a', '60.001s', namespace => 'fast')$$, '22023', 'max_ttl limits leases');
SELECT ok(tenure.key_set('k', 'v', '366 days', 'fast'), 'but not keys');

SELECT refuses('SELECT tenure.' || statement, code, format('%s gives %s', statement, code))
FROM (VALUES
    ($$create_namespace('n', false)$$, '42710'), ($$create_namespace('default')$$, '42710'),
    ('create_namespace(NULL)', '22004'), ($$create_namespace('x', NULL)$$, '22004'),
    ($$create_namespace('')$$, '22023'), ($$create_namespace(repeat('x', 64))$$, '54000'),
    ('alter_namespace(NULL)', '22004'), ($$alter_namespace('x')$$, '42704'),
    ('drop_namespace(NULL)', '22004'), ($$drop_namespace('x')$$, '42704'), ($$drop_namespace('default')$$, '22023')
    UNION ALL
    SELECT format(target, arguments), code
    FROM unnest(ARRAY[$$create_namespace('x', %s)$$, $$alter_namespace('n', %s)$$]) AS target, (VALUES
        ($$role => 'nobody'$$, '42704'), ($$role => 'team', max_ttl => '0'$$, '22023'),
        ($$max_ttl => '367 days'$$, '22023'), ($$max_ttl => '1 month'$$, '22023'),
        ($$max_ttl => '1h', max_memory => -1$$, '22023'), ($$max_memory => 1, notify => repeat('x', 64)$$, '54000')
    ) AS options (arguments, code)
) AS cases (statement, code);

-- Separate contents

SELECT populate(), populate('n') AS inner_token, tenure.key_set('k', 'inner', '1h', 'n'),
    tenure.acquire('outer', 'a', '1h') AS outer_token \gset
SELECT is((tenure.key_get('k'), tenure.key_get('k', 'n'))::text, '(1,inner)', 'each namespace has its own keys');
SELECT refuses(format($$SELECT tenure.fence('outer', %s, false, 'n')$$, :outer_token), '55T01', 'and its own grants');
SELECT is(tenure.accept_consume('k', 'all'), NULL, 'and its own caches');

-- Altering

SELECT ok(tenure.alter_namespace('all', max_ttl => '3h'), 'one setting is altered');
SELECT is(settings_of('all'), '(t,team,03:00:00,1000000,events,)', 'and the others stay');
SELECT ok(tenure.alter_namespace('all', role => '', max_memory => 0, notify => ''), 'settings are cleared');
SELECT is(settings_of('all'), '(t,,03:00:00,,,)', 'by an empty string or 0');
SELECT ok(tenure.alter_namespace('n', max_ttl => '10min'), 'max_ttl is lowered');
SELECT has_left(remaining_ms, '1h', 'a longer lease stays') FROM tenure.inspect('k', 'n');
SELECT refuses($$SELECT tenure.renew('k', 'a', '1h', NULL, 'n')$$, '22023', 'but is renewed within the limit only');
SELECT ok(tenure.alter_namespace('default', max_ttl => '366 days'), 'the default namespace can be altered');
SELECT ok(tenure.renew('k', 'a', '366 days'), 'to allow the longest lease');

-- Dropping

SELECT ok(tenure.drop_namespace('n'), 'a namespace is dropped');
SELECT refuses($$SELECT tenure.key_get('k', 'n')$$, '42704', 'a session that has used it finds it gone');
SELECT ok(tenure.create_namespace('n'), 'one of the same name');
SELECT is_empty($$SELECT * FROM contents WHERE line LIKE '(n,k,%'$$, 'starts empty');
SELECT cmp_ok(populate('n'), '>', :inner_token, 'with greater tokens');
SELECT is((holders('k'), tenure.key_get('k'))::text, '(a,1)', 'other namespaces are untouched');

BEGIN;
SELECT tenure.create_namespace(repeat('x', 63)) \gset
ROLLBACK;
SELECT ok(tenure.key_set('k', 'v', '1h', repeat('x', 63)), 'a rollback does not undo a creation');
SELECT refuses($$SELECT tenure.key_get('k', repeat('x', 64))$$, '42704', 'a name is not cut to fit');

-- Quotas

SELECT tenure.create_namespace('small', max_memory => 100000) \gset
CREATE FUNCTION fill(statement text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    FOR n IN 0..100000 LOOP
        BEGIN
            EXECUTE statement USING n::text;
        EXCEPTION WHEN configuration_limit_exceeded THEN
            RETURN n;
        END;
    END LOOP;
END
$$;

SELECT fill($$SELECT tenure.key_set($1, repeat('v', 1000), '1h', 'small')$$) AS fitted \gset
SELECT ok(:fitted BETWEEN 70 AND 100, 'keys fill a quota');
SELECT fill($$SELECT tenure.key_set('tiny' || $1, '', '1h', 'small')$$) \gset
SELECT refuses(call_of(routine, jsonb_build_object(
    'namespace', $$'small'$$, 'key', $$'a new key'$$, 'keys', $$'{0,new}'$$, 'cache', $$'new'$$,
    'new_values', $$ARRAY[repeat('w', 1000), repeat('w', 1000)]$$)), '53400', routine || ' is then refused')
FROM unnest('{key_set,key_set_bytes,key_add,key_incr,key_set_many,rate_limit,accept_add}'::text[]) AS routine;
SELECT refuses($$SELECT tenure.key_set('0', repeat('w', 5000), '1h', 'small')$$, '53400', 'a value cannot grow');
SELECT ok(tenure.key_set('0', repeat('w', 1000), '1h', 'small'), 'but can be replaced');
SELECT ok(tenure.key_set('new', 'v', '1h'), 'other namespaces have room');
SELECT cmp_ok(fill($$SELECT tenure.acquire($1, 'a', '1h', namespace => 'small')$$), '>', 100, 'and so do leases');
SELECT ok(used_bytes BETWEEN 99000 AND 100000, 'up to the quota') FROM tenure.namespaces WHERE name = 'small';
SELECT is((SELECT count(*) FROM tenure.key_scan('', NULL, 'small') WHERE value <> ''), :fitted::bigint,
    'nothing was evicted');
SELECT ok(tenure.alter_namespace('small', max_memory => 1000), 'a quota is lowered below what is used');
SELECT ok(tenure.renew('0', 'a', '2h', NULL, 'small'), 'renewals go on');
SELECT isnt(tenure.transfer('0', 'a', repeat('b', 256), '1h', NULL, 'small'), NULL, 'and transfers');
SELECT ok(tenure.release('1', 'a', namespace => 'small'), 'and releases');
SELECT ok(tenure.key_expire('1', '2h', 'small') AND tenure.key_delete('2', NULL, 'small'), 'and changes to keys');
SELECT tenure.alter_namespace('small', max_memory => 200000) \gset
SELECT refuses(
    format($$SELECT tenure.%s FROM (SELECT ARRAY(SELECT 'n' || generate_series(1, %s))) AS t (k)$$, statement, size),
    '53400', format('%s is refused whole for %s keys', statement, size))
FROM (VALUES
    ($$acquire_many(k, 'a', '1h', NULL, 'small')$$, 5000), ($$acquire_all(k, repeat('a', 256), '1h', '0', 'small')$$, 1000),
    ($$key_set_many(k, k, '1h', 'small')$$, 20000),
    ($$key_set_many(k, array_fill(repeat('v', 1000), '{500}'), '1h', 'small')$$, 500)
) AS batches (statement, size);
SELECT ok(tenure.key_set('new', repeat('v', 50000), '1h', 'small'), 'a raised quota has room, which they gave back');

-- reset()

CREATE TABLE defined AS TABLE definitions;
SELECT max(token) AS last_token FROM tenure.leases WHERE key = 'k' AND namespace = 'default' \gset
SELECT tenure.key_persist('k') \gset
SELECT ok(tenure.reset(), 'the store is reset');
SELECT is_empty(
    'SELECT key FROM tenure.leases UNION SELECT key FROM tenure.keys UNION SELECT cache FROM tenure.accept_caches',
    'every entry of every namespace is gone');
SELECT bag_eq('TABLE definitions', 'TABLE defined', 'the namespaces stay');
SELECT eventually(
    'SELECT entries = 0 AND (SELECT sum(used_bytes) FROM tenure.namespaces) = 0 FROM tenure.stats', 'and use no memory');
SELECT is(tenure.renew('k', 'a', '1h'), false, 'a holder has lost its lease');
SELECT cmp_ok(populate(), '>', :last_token, 'tokens still rise');
SELECT tenure.reset(), tenure.reset() \gset
SELECT is(tenure.key_get('k'), NULL, 'a second reset brings nothing back');

SELECT count(tenure.create_namespace('many' || n))
FROM generate_series((SELECT count(*) FROM tenure.namespaces) + 1, 1024) AS n \gset
SELECT refuses($$SELECT tenure.create_namespace('one more')$$, '54000', 'there are 1,024 namespaces at most');
SELECT is_empty(
    $$SELECT name FROM tenure.namespaces WHERE tenure.accept_add('c', '{1}', '1h', name) <> 1$$,
    'one session can use them all, and keeps them apart');

SELECT * FROM finish();
