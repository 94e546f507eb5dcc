-- The calls and views, as psql shows them. Tokens and times vary, so only their order is shown.
\pset null (null)
SET intervalstyle = postgres;
SELECT tenure.create_namespace('tour', max_ttl => '2h', max_memory => 1000000, notify => 'tour');

SELECT tenure.acquire('leader', 'node-a', '1h', namespace => 'tour') AS token \gset
SELECT tenure.acquire('leader', 'node-b', '1h', namespace => 'tour');
SELECT tenure.renew('leader', 'node-a', '2h', :token, 'tour');
SELECT owner, token = :token AS same_token, round(remaining_ms / 36e5) AS hours
FROM tenure.inspect('leader', 'tour');

CREATE TABLE reports (body text);
BEGIN;
SELECT tenure.fence('leader', :token, namespace => 'tour');
INSERT INTO reports VALUES ('in time');
COMMIT;

\set VERBOSITY terse
BEGIN;
SELECT tenure.fence('leader', :token, namespace => 'tour');
INSERT INTO reports VALUES ('too late');
SELECT tenure.transfer('leader', 'node-a', 'node-b', '1h', namespace => 'tour') > :token AS greater;
COMMIT;
\set VERBOSITY default
TABLE reports;

SELECT count(tenure.acquire_shared('pool', 'worker-' || n, '1h', 2, namespace => 'tour'))
FROM generate_series(1, 3) AS n;
SELECT tenure.release('pool', 'worker-1', hold_at_least => '2h', namespace => 'tour');
SELECT tenure.renew_many('{leader,pool}', 'node-b', '1h', 'tour');
SELECT key, owner, shared, released, round(date_part('epoch', expires_at - now()) / 3600) AS hours
FROM tenure.leases WHERE namespace = 'tour' ORDER BY key, owner;

SELECT tenure.key_set('session:42', 'alice', '3h', 'tour'), tenure.key_incr('visits', 5, '1h', 'tour'),
    tenure.key_set('address', 'node-b:80', '5h', 'tour');
SELECT tenure.key_persist('visits', 'tour'), tenure.key_attach('address', 'leader', token, 'tour')
FROM tenure.inspect('leader', 'tour');
SELECT tenure.key_get_many('{session:42,absent,visits}', 'tour');
SELECT key, value FROM tenure.key_scan('session:', namespace => 'tour');
SELECT key, bytes, round(remaining_ms / 36e5) AS hours, lease
FROM tenure.keys WHERE namespace = 'tour' ORDER BY key;
SELECT n, round(tenure.rate_limit('login', 2, '2h', namespace => 'tour') / 36e5) AS hours_to_wait
FROM generate_series(1, 3) AS n;

SELECT tenure.accept_add('tasks', '{3,1,2,3}', '1h', 'tour');
SELECT tenure.accept_take_matching('tasks', '{2,9}', 'tour');
SELECT cache, ids, round(remaining_ms / 36e5) AS hours FROM tenure.accept_caches WHERE namespace = 'tour';
SELECT tenure.accept_consume('tasks', 'tour');

SELECT name, durable, role, max_ttl, max_memory, notify, used_bytes > 0 AS in_use, paused_until
FROM tenure.namespaces WHERE name = 'tour';

SELECT tenure.drop_namespace('tour');
DROP TABLE reports;
