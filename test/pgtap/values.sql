-- Values of every size and form come back as they went in.
\i test/pgtap/setup.psql

CREATE FUNCTION noise(bytes int) RETURNS text LANGUAGE sql AS $$
    SELECT left(string_agg(md5(bytes || ':' || n), ''), bytes) FROM generate_series(0, bytes / 32) AS n
$$;

CREATE TABLE samples AS
SELECT DISTINCT size::text AS name, noise(size) AS body
FROM (
    SELECT generate_series(0, 300)
    UNION ALL SELECT (1 << power) + step FROM generate_series(9, 20) AS power, generate_series(-1, 1) AS step
    UNION ALL SELECT (300 * 1.07 ^ generate_series(1, 80))::int
) AS sizes (size)
WHERE size <= 1048576;
INSERT INTO samples VALUES ('compressed in line', repeat('ab', 5000)), ('compressed', repeat('abcd', 262144)),
('multibyte', repeat(U&'\00E9\20AC\+01F600', 116508));

SELECT ok(pg_relation_size(reltoastrelid) > 0, 'some samples are out of line') FROM pg_class WHERE relname = 'samples';
SELECT ok(bool_and(pg_column_compression(body) IS NOT NULL), 'and some compressed')
FROM samples WHERE name LIKE 'compressed%';

SELECT tenure.create_namespace('fast', durable => false) \gset
CREATE VIEW trials AS SELECT * FROM samples, unnest('{default,fast}'::text[]) AS space;

SELECT ok(bool_and(tenure.key_set(name, body, '1h', space)), 'values from empty to 1 MB are set') FROM trials;
SELECT is_empty('SELECT name FROM trials WHERE tenure.key_get(name, space) IS DISTINCT FROM body', 'and read');
SELECT is_empty(
    $$SELECT name FROM trials WHERE tenure.key_get_bytes(name, space) IS DISTINCT FROM convert_to(body, 'UTF8')$$,
    'also as bytes');
SELECT bag_eq(
    $$SELECT key, md5(value) FROM tenure.key_scan('')$$, 'SELECT name, md5(body) FROM samples', 'and by a scan');
SELECT ok(tenure.key_get_many(array_agg(name)) = array_agg(body), 'and in a batch') FROM samples;
SELECT bag_eq(
    'SELECT namespace, key, bytes FROM tenure.keys', 'SELECT space, name, octet_length(body) FROM trials',
    'their sizes are in bytes');
SELECT is_empty(
    $$SELECT name FROM trials WHERE body <> '' AND tenure.key_swap(name, left(body, -1) || '!', '', '1h', space)$$,
    'a swap compares the last byte');
SELECT ok(bool_and(tenure.key_swap(name, body, reverse(body), '1h', space)), 'and finds an equal value') FROM trials;
SELECT is_empty(
    'SELECT name FROM trials WHERE tenure.key_take(name, space) IS DISTINCT FROM reverse(body)',
    'the swapped values are taken');
SELECT is(tenure.key_set_many(array_agg(name), array_agg(body), '1h'), count(*), 'a batch sets them all') FROM samples;
SELECT is_empty(
    'SELECT name FROM samples WHERE NOT tenure.key_delete(name, body)', 'and each is deleted by its value');
SELECT is_empty(
    $$SELECT name FROM (SELECT * FROM samples ORDER BY md5(name)) AS shuffled
      WHERE CASE WHEN tenure.key_set('one', body, '1h', 'fast') THEN tenure.key_get('one', 'fast') END
        IS DISTINCT FROM body$$,
    'one key grows and shrinks through all sizes');

-- Toasted keys, owners and arrays

CREATE TABLE wide (name text, holder text, names text[], padding text);
ALTER TABLE wide ALTER padding SET STORAGE PLAIN;
INSERT INTO wide SELECT repeat('k', 1024), repeat('o', 256), array_fill(repeat('k', 1024), '{3}'), noise(3000);
SELECT ok(pg_column_size(name) < 1024 AND pg_column_size(holder) < 256 AND pg_column_size(names) < 1024,
    'a key, an owner and an array are compressed') FROM wide;
SELECT isnt(tenure.acquire(name, holder, '1h'), NULL, 'they take a lease') FROM wide;
SELECT is(holders(repeat('k', 1024)), repeat('o', 256), 'under their plain text');
SELECT is(tenure.renew_many(names, holder, '1h'), '{t,t,t}', 'and renew it') FROM wide;
INSERT INTO samples VALUES ('too long', repeat('x', 1048577));
SELECT refuses(
    $$SELECT tenure.key_set(name, body, '1h') FROM samples WHERE name = 'too long'$$, '54000',
    'the limit counts the bytes before compression');

-- Bytes

SELECT string_agg(set_byte('\x00', 0, n), '') AS every_byte FROM generate_series(0, 255) AS n \gset
SELECT ok(tenure.key_set_bytes('b', :'every_byte', '1h'), 'any bytes are stored');
SELECT is(tenure.key_get_bytes('b'), :'every_byte', 'and read');
SELECT refuses(format('SELECT tenure.%s', reader), '22021', format('%s refuses %s', reader, bad))
FROM unnest(ARRAY['\xff', '\x610062', '\x61c3', '\xeda080', convert_to(noise(99999), 'UTF8') || '\x80'::bytea])
    WITH ORDINALITY AS invalid (bytes, bad),
    unnest(ARRAY[$$key_get('b')$$, $$key_take('b')$$, $$key_get_many('{a,b}')$$]) AS reader
WHERE tenure.key_set_bytes('b', bytes, '1h') OR reader IS NULL;
SELECT results_eq($$SELECT key, value FROM tenure.key_scan('b')$$, $$VALUES ('b', NULL)$$, 'a scan shows NULL for them');
SELECT tenure.key_expire('b', '2h'), tenure.key_attach('b', repeat('k', 1024), token)
FROM tenure.inspect(repeat('k', 1024)) \gset
SELECT refuses($$SELECT tenure.key_get('b')$$, '22021', 'they are still refused under a new deadline');
SELECT tenure.key_set_bytes('b', '\xc3a9', '1h') \gset
SELECT is(tenure.key_get('b'), U&'\00E9', 'bytes that are valid text read as text');
SELECT tenure.key_set_bytes('b', '\x3100', '1h') \gset
SELECT refuses($$SELECT tenure.key_incr('b', 1, '1h')$$, '22023', 'a zero byte does not end a counter');

SELECT * FROM finish();
