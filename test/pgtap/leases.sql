-- Exclusive and shared leases, one key at a time.
\i test/pgtap/setup.psql

-- Granting

SELECT is_empty($$SELECT * FROM tenure.inspect('k')$$, 'a free key has no row');
SELECT tenure.acquire('k', 'a', '1h') AS first \gset
SELECT ok(:first BETWEEN 1 AND 2 ^ 53 - 1, 'a token fits a double');
SELECT is(tenure.acquire('k', 'b', '1h'), NULL, 'a rival gets NULL');
SELECT is(tenure.acquire('k', 'a', '5h'), NULL, 'and so does the holder');
SELECT is(tenure.acquire_or_renew('k', 'b', '5h'), NULL, 'acquire_or_renew refuses a rival');
SELECT results_eq(
    $$SELECT owner, token FROM tenure.inspect('k')$$, format($$VALUES ('a', %s)$$, :first),
    'inspect shows the holder');
SELECT has_left(remaining_ms, '1h', 'losing calls leave the deadline') FROM tenure.inspect('k');
SELECT ok(expires_at - now() BETWEEN '58min' AND '62min', 'expires_at is that deadline')
FROM tenure.inspect('k');
SELECT results_eq(
    'SELECT namespace, key, owner, token, shared, released FROM tenure.leases',
    format($$VALUES ('default', 'k', 'a', %s, false, false)$$, :first), 'the view shows it too');

SELECT isnt(tenure.acquire(name, 'b', '1h'), NULL, format('%L is a key of its own', name))
FROM unnest(ARRAY['K', 'k ', U&'\00E9', U&'e\0301']) AS name;
SELECT is(tenure.key_get('k'), NULL, 'a lease is not a key');
SELECT is(tenure.accept_consume('k'), NULL, 'nor a cache');

-- Renewing

SELECT is(tenure.acquire_or_renew('k', 'a', '2h'), :first, 'the holder gets its token again');
SELECT has_left(remaining_ms, '2h', 'and a new deadline') FROM tenure.inspect('k');
SELECT ok(tenure.renew('k', 'a', '10min'), 'the holder renews');
SELECT has_left(remaining_ms, '10min', 'which can shorten') FROM tenure.inspect('k');
SELECT ok(tenure.renew('k', 'a', '1 day', :first), 'also with its token');
SELECT has_left(remaining_ms, '24h', 'a day is 24 hours') FROM tenure.inspect('k');
SELECT is(tenure.renew('k', 'A', '1h', :first), false, 'the token alone does not renew');
SELECT is(tenure.renew('absent', 'a', '1h'), false, 'a free key cannot be renewed');
SELECT is(
    (tenure.renew('k', 'a', '1h', wrong), tenure.release('k', 'a', wrong),
     tenure.transfer('k', 'a', 'b', '1h', wrong), tenure.transfer('k', 'a', 'a', '1h', wrong))::text,
    '(f,f,,)', format('token %s does nothing', wrong))
FROM unnest(ARRAY[0, -1, :first - 1, :first + 1, :first + (1::bigint << 53)]) AS wrong;
SELECT is(token, :first, 'the token has stayed') FROM tenure.inspect('k');

-- Transferring

SELECT is(tenure.transfer('k', 'b', 'c', '1h'), NULL, 'only the holder transfers');
SELECT is(tenure.transfer('absent', 'a', 'b', '1h'), NULL, 'a transfer does not take a free key');
SELECT is(tenure.transfer('k', 'a', 'a', '3h'), :first, 'a transfer to oneself keeps the token');
SELECT has_left(remaining_ms, '3h', 'and renews') FROM tenure.inspect('k');
SELECT tenure.transfer('k', 'a', 'b', '1h', :first) AS second \gset
SELECT cmp_ok(:second, '>', :first, 'a transfer gives a greater token');
SELECT is(holders('k'), 'b', 'to the new owner alone');
SELECT has_left(remaining_ms, '1h', 'with its own TTL') FROM tenure.inspect('k');
SELECT is(tenure.renew('k', 'a', '1h'), false, 'the old owner has lost it');

-- Releasing

SELECT is(tenure.release('k', 'a'), false, 'only the holder releases');
SELECT ok(tenure.release('k', 'b', :second), 'the holder releases');
SELECT is(tenure.release('k', 'b'), false, 'once');
SELECT is(holders('k'), NULL, 'and the key is free');
SELECT tenure.acquire_or_renew('k', 'a', '1h') AS third \gset
SELECT cmp_ok(:third, '>', :second, 'tokens rise across a release');
SELECT ok(tenure.force_release('k'), 'force_release removes a live lease');
SELECT is(tenure.force_release('k'), false, 'and says so if there is none');
SELECT is(tenure.renew('k', 'a', '1h'), false, 'its holder has lost it');
SELECT cmp_ok(tenure.acquire('k', 'a', '1h'), '>', :third, 'tokens rise across a force release');

-- Expiry

SELECT token AS expired FROM tenure.inspect('k') \gset
CALL expire_lease('k', 'a');
SELECT is(holders('k'), NULL, 'an expired lease has no row');
SELECT is_empty($$SELECT * FROM tenure.leases WHERE key = 'k'$$, 'nor one in the view');
SELECT is(tenure.renew('k', 'a', '1h'), false, 'a renewal does not revive it');
SELECT is(tenure.transfer('k', 'a', 'b', '1h'), NULL, 'nor does a transfer');
SELECT is(tenure.release('k', 'a'), false, 'it cannot be released');
SELECT is(tenure.force_release('k'), false, 'even by force');
SELECT cmp_ok(tenure.acquire_or_renew('k', 'a', '1h'), '>', :expired, 'its owner gets a new token');

-- Waiting

SELECT is(tenure.acquire('k', 'b', '1h', '50ms'), NULL, 'a wait that runs out gives NULL');
SELECT clock_timestamp() AS began, tenure.acquire('k', 'b', '1h', '50ms') \gset
SELECT cmp_ok(clock_timestamp() - :'began', '>=', '50ms', 'and not early');
SELECT is_empty('TABLE tenure.waiters', 'it has left the queue');
SELECT tenure.renew('k', 'a', '200ms') \gset
SELECT isnt(tenure.acquire('k', 'b', '1h', '3min'), NULL, 'a waiter gets the key at its deadline');

-- hold_at_least

SELECT tenure.acquire('cron', 'a', '10min') AS held \gset
SELECT ok(tenure.release('cron', 'a', hold_at_least => '1h'), 'a release can keep the key taken');
SELECT is(tenure.acquire('cron', 'b', '1h'), NULL, 'against a rival');
SELECT is(tenure.acquire_or_renew('cron', 'a', '1h'), NULL, 'and against its last holder');
SELECT is(
    (tenure.renew('cron', 'a', '1h'), tenure.release('cron', 'a'), tenure.transfer('cron', 'a', 'b', '1h'))::text,
    '(f,f,)', 'who no longer holds it');
SELECT refuses(format($$SELECT tenure.fence('cron', %s)$$, :held), '55T01', 'and cannot fence it');
SELECT has_left(
    (SELECT remaining_ms FROM tenure.leases WHERE key = 'cron' AND released), '1h', 'even past the TTL');
SELECT ok(tenure.force_release('cron'), 'force_release ends that');
SELECT tenure.acquire('cron', 'a', '1h'), pg_sleep(0.2), tenure.renew('cron', 'a', '1h') \gset
SELECT ok(tenure.release('cron', 'a', hold_at_least => '190ms'), 'the time counts from the grant');
SELECT clock_timestamp() AS began, tenure.acquire('cron', 'b', '1h') IS NOT NULL AS taken \gset
SELECT ok(:'taken', 'so an old lease is free at once');
SELECT tenure.release('cron', 'b', hold_at_least => '300ms') \gset
SELECT isnt(tenure.acquire('cron', 'c', '1h', '3min'), NULL, 'a young one is free later');
SELECT cmp_ok(clock_timestamp() - :'began', '>=', '300ms', 'and no sooner');

-- Shared leases

SELECT is(tenure.acquire_shared('k', 'r1', '1h'), NULL, 'an exclusive lease keeps readers out');
SELECT tenure.acquire_shared('s', 'r1', '1h') AS r1, tenure.acquire_shared('s', 'r2', '2h') AS r2 \gset
SELECT cmp_ok(:r2, '>', :r1, 'each reader has its own token');
SELECT is(holders('s'), 'r1 r2', 'and its own row');
SELECT is((SELECT count(*) FROM tenure.leases WHERE shared), 2::bigint, 'marked as shared');
SELECT is(tenure.acquire('s', 'w', '1h'), NULL, 'readers keep a writer out');
SELECT is(tenure.acquire_shared('s', 'r1', '1h'), NULL, 'an owner holds one place at most');
SELECT is(tenure.acquire_shared('s', 'r3', '1h', 2), NULL, 'a full semaphore refuses');
SELECT is(tenure.acquire_shared('s', 'r3', '1h', 2, '20ms'), NULL, 'also after a wait');
SELECT isnt(tenure.acquire_shared('s', 'r3', '1h', 3), NULL, 'a larger one admits');
SELECT is(tenure.renew('s', 'r1', '1h', :r2), false, 'one holder''s token is no use to another');
SELECT ok(tenure.renew('s', 'r1', '5h', :r1), 'a reader renews');
SELECT results_eq(
    $$SELECT round(remaining_ms / 36e5)::int FROM tenure.inspect('s') ORDER BY owner$$,
    ARRAY[5, 2, 1], 'its own deadline only');
SELECT ok(tenure.fence('s', :r2), 'a reader fences');
SELECT is(tenure.transfer('s', 'r1', 'r2', '1h'), NULL, 'a place cannot go to another holder');
SELECT cmp_ok(tenure.transfer('s', 'r1', 'r4', '1h'), '>', :r2, 'but it can go to a newcomer');
SELECT ok(tenure.release('s', 'r2'), 'a reader releases');
CALL expire_lease('s', 'r3');
SELECT is(holders('s'), 'r4', 'a release and an expiry each end one place');
SELECT isnt(tenure.acquire_shared('s', 'r5', '1h', 2), NULL, 'which is free again');
SELECT ok(tenure.force_release('s'), 'force_release works on readers');
SELECT isnt(tenure.acquire('s', 'w', '1h'), NULL, 'and ends them all');

SELECT count(tenure.acquire_shared('crowd', n::text, '1h')) AS crowd FROM generate_series(1, 200) AS n \gset
SELECT is((SELECT count(DISTINCT token) FROM tenure.inspect('crowd')), 200::bigint, 'a key takes many readers');

SELECT * FROM finish();
