-- Each refusal says what is wrong, with the value and the limit, and what to do about it.
SET intervalstyle = postgres;

-- Arguments
SELECT tenure.acquire(NULL, 'a', '1s');
SELECT tenure.acquire('', 'a', '1s');
SELECT tenure.acquire(repeat('k', 1025), 'a', '1s');
SELECT tenure.acquire('k', repeat('a', 257), '1s');
SELECT tenure.acquire('k', 'a', '0');
SELECT tenure.acquire('k', 'a', '25h');
SELECT tenure.acquire('k', 'a', '1 month');
SELECT tenure.acquire('k', 'a', '1s', wait => '-1s');
SELECT tenure.acquire_shared('k', 'a', '1s', max_holders => 0);
SELECT tenure.acquire_many('{k,NULL}', 'a', '1s');
SELECT tenure.acquire_many('{{k},{l}}', 'a', '1s');
SELECT tenure.acquire_all(ARRAY(SELECT generate_series(1, 1001)::text), 'a', '1s');
SELECT tenure.key_set('k', repeat('v', 1048577), '1s');
SELECT tenure.key_set('k', 'v', '367 days');
SELECT tenure.key_set_many('{k,l}', '{v}', '1s');
SELECT tenure.rate_limit('k', 5, '1s', cost => 6);

-- Namespaces
SELECT tenure.key_get('k', 'messages');
SELECT tenure.create_namespace('messages', role => 'regress_tenure_nobody');
SELECT tenure.create_namespace('messages');
SELECT tenure.create_namespace('messages');
SELECT tenure.drop_namespace('default');
SELECT tenure.alter_namespace('messages', max_memory => 10000);
SELECT tenure.key_set('k', repeat('v', 10000), '1h', 'messages');

-- Values
SELECT tenure.key_set_bytes('bytes', '\x00', '1h', 'messages'),
    tenure.key_incr('counter', 9223372036854775807, '1h', 'messages');
DO $$
DECLARE
    hint text;
BEGIN
    PERFORM tenure.key_get('bytes', 'messages');
EXCEPTION WHEN character_not_in_repertoire THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RAISE NOTICE USING MESSAGE = replace(SQLERRM, getdatabaseencoding(), '...'), HINT = hint;
END
$$;
SELECT tenure.key_incr('bytes', 1, '1h', 'messages');
SELECT tenure.key_incr('counter', 1, '1h', 'messages');
SELECT tenure.rate_limit('counter', 5, '1s', namespace => 'messages');

-- Transactions
SELECT tenure.fence('k', 42, namespace => 'messages');
BEGIN READ ONLY;
SELECT tenure.acquire('k', 'a', '1s', namespace => 'messages');
ROLLBACK;

CREATE TABLE accounts (id int);
CREATE TRIGGER fenced AFTER INSERT ON accounts
FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('account:', 'id', 'messages');
INSERT INTO accounts VALUES (7);
INSERT INTO accounts VALUES (NULL);
CREATE OR REPLACE TRIGGER fenced AFTER INSERT ON accounts EXECUTE FUNCTION tenure.require_fence('account:', 'id');
INSERT INTO accounts VALUES (7);
CREATE OR REPLACE TRIGGER fenced AFTER INSERT ON accounts EXECUTE FUNCTION tenure.require_fence();
INSERT INTO accounts VALUES (7);
DROP TABLE accounts;

INSERT INTO tenure.journal VALUES (0, '');

-- Privileges
CREATE ROLE regress_tenure_app IN ROLE pg_monitor;
SELECT tenure.alter_namespace('messages', role => current_user);
SET ROLE regress_tenure_app;
SELECT tenure.key_get('k');
RESET ROLE;
GRANT USAGE ON SCHEMA tenure TO regress_tenure_app;
SET ROLE regress_tenure_app;
SELECT tenure.key_get('k', 'messages');
SELECT tenure.force_release('k');
RESET ROLE;

DROP OWNED BY regress_tenure_app;
DROP ROLE regress_tenure_app;
SELECT tenure.drop_namespace('messages');
