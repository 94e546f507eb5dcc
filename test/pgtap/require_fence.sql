-- The trigger that refuses writes without a fence.
\i test/pgtap/setup.psql

-- Returns the SQLSTATE of a write in a transaction that has fenced the keys.
CREATE FUNCTION fenced(names text[], statement text, space text DEFAULT 'default') RETURNS text
LANGUAGE sql AS $$
    SELECT tenure.fence(name, tenure.acquire_or_renew(name, 'a', '1h', space), false, space) FROM unnest(names) AS name;
    SELECT outcome(statement);
$$;

CREATE TABLE whole (id int);
CREATE TRIGGER fenced BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON whole
EXECUTE FUNCTION tenure.require_fence('leader');

SELECT tenure.acquire('leader', 'a', '1h') \gset
SELECT format('SELECT is(fenced(%L, %L), %L, %L)', names, statement, code, format('%s under %s', statement, names))
FROM unnest(ARRAY[
    'INSERT INTO whole VALUES (1)', 'UPDATE whole SET id = 2', 'DELETE FROM whole', 'TRUNCATE whole',
    'MERGE INTO whole USING (SELECT) AS s ON false WHEN NOT MATCHED THEN INSERT VALUES (3)'
]) AS statement, (VALUES ('{}', '55T01'), ('{leade,leader2}', '55T01'), ('{leader}', '00000')) AS fences (names, code)
\gexec

CREATE TABLE accounts (id int, balance int);
CREATE TRIGGER fenced BEFORE INSERT OR UPDATE OR DELETE ON accounts
FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('account:', 'id');

SELECT is(fenced('{account:1}', 'INSERT INTO accounts VALUES (1, 0), (2, 0)'), '55T01', 'each row needs its fence');
SELECT is(fenced('{account:}', 'INSERT INTO accounts VALUES (1, 0)'), '55T01', 'the prefix alone is not enough');
SELECT is(fenced('{account:}', 'INSERT INTO accounts VALUES (NULL, 0)'), '55T01', 'not even for a NULL');
SELECT is(fenced('{account:1,account:2}', 'INSERT INTO accounts VALUES (1, 0), (2, 0)'), '00000', 'both are inserted');
SELECT is(fenced('{}', 'UPDATE accounts SET balance = 5'), '55T01', 'a fence ends with its transaction');
SELECT is(fenced('{account:1}', 'UPDATE accounts SET balance = 7 WHERE id = 1'), '00000', 'a fenced row is updated');
SELECT is(fenced('{account:1}', 'UPDATE accounts SET id = 3 WHERE id = 1'), '55T01', 'a new id needs a fence');
SELECT is(fenced('{account:3}', 'UPDATE accounts SET id = 3 WHERE id = 1'), '55T01', 'and so does the old one');
SELECT is(fenced('{account:1}', 'DELETE FROM accounts'), '55T01', 'a delete needs them too');
SELECT is(fenced('{account:2}', 'DELETE FROM accounts WHERE id = 2'), '00000', 'a fenced row is deleted');
SELECT results_eq('TABLE accounts', 'VALUES (1, 7)', 'only the fenced writes took effect');

BEGIN;
SAVEPOINT s;
SELECT fenced('{leader}', 'SELECT') \gset
ROLLBACK TO s;
SELECT is(fenced('{}', 'DELETE FROM whole'), '55T01', 'a fence that a savepoint dropped does not count');
COMMIT;

BEGIN;
SELECT fenced('{account:1}', 'UPDATE accounts SET balance = 9') \gset
CALL expire_lease('account:1', 'a');
:try
COMMIT; :done
SELECT is((:'SQLSTATE', balance)::text, '(55T01,7)', 'a write that the trigger let through still needs the commit')
FROM accounts;

CREATE TABLE parted (id int) PARTITION BY LIST (id);
CREATE TABLE part (dropped int, id int);
ALTER TABLE part DROP dropped;
ALTER TABLE parted ATTACH PARTITION part DEFAULT;
SELECT tenure.create_namespace('other') \gset
CREATE TRIGGER fenced AFTER INSERT ON parted FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('p', 'id', 'other');
SELECT is(fenced('{p1}', 'INSERT INTO parted VALUES (1)'), '55T01', 'a fence in another namespace does not count');
SELECT is(fenced('{p1}', 'INSERT INTO parted VALUES (1)', 'other'), '00000', 'an AFTER trigger works on a partition');

-- The key is what "prefix || column" gives in SQL, whatever arguments the cast's function takes.
CREATE TYPE two AS ENUM ('x');
CREATE TYPE three AS ENUM ('x');
CREATE DOMAIN over_three AS three;
CREATE FUNCTION spell(two, int) RETURNS text LANGUAGE sql AS $$SELECT concat_ws('/', $1, $2)$$;
CREATE FUNCTION spell(three, int, boolean) RETURNS text LANGUAGE sql AS $$SELECT concat_ws('/', $1, $2, $3)$$;
CREATE CAST (two AS text) WITH FUNCTION spell(two, int);
CREATE CAST (three AS text) WITH FUNCTION spell(three, int, boolean);
SELECT is('t:' || 'x'::two || 'x'::three, 't:x/-1x/-1/t', 'these casts show their arguments');

SELECT format('CREATE TABLE typed (id %s)', kind),
    $$CREATE TRIGGER fenced BEFORE INSERT ON typed FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('t:', 'id')$$,
    format($$SELECT is(fenced(ARRAY['t:' || %L::%s], %L), '00000', %L)$$,
        sample, kind, format('INSERT INTO typed VALUES (%L)', sample), 'a column of type ' || kind),
    'DROP TABLE typed'
FROM (VALUES
    ('text', 'it''s'), ('varchar(9)', 'a '), ('char(5)', 'a'), ('bigint', '-1'), ('numeric', '1.50'), ('boolean', 't'),
    ('uuid', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'), ('inet', '127.0.0.1'), ('date', '2020-01-02'), ('name', 'n'),
    ('two', 'x'), ('three', 'x'), ('over_three', 'x'), ('xml', '<a/>')
) AS samples (kind, sample) \gexec

CREATE TABLE misused (id int);
SELECT format('CREATE OR REPLACE TRIGGER fenced BEFORE INSERT ON misused FOR EACH %s EXECUTE FUNCTION tenure.require_fence(%s)',
    level, arguments),
    format($$SELECT is(fenced('{leader}', 'INSERT INTO misused VALUES (1)'), %L, %L)$$,
        code, format('require_fence(%s) for each %s gives %s', arguments, lower(level), code))
FROM (VALUES
    ('ROW', '', '22023'), ('ROW', 'a, id, c, d', '22023'), ('STATEMENT', 'leader, id', '22023'),
    ('ROW', 'leader, missing', '42703'), ('ROW', 'leader, ctid', '42703'), ('ROW', $$leader, '', missing$$, '55T01'),
    ('STATEMENT', $$leader, '', 'default'$$, '00000')
) AS misuses (level, arguments, code) \gexec
SELECT refuses('SELECT tenure.require_fence()', '39P01', 'it cannot be called directly');

SELECT * FROM finish();
