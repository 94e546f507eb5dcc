-- Fences and releases in one session. test/isolation has the interleavings with others.
-- A rollback would undo pgTAP's count, so results are checked after the transaction.
\i test/pgtap/setup.psql

CREATE TABLE ledger (entry text);
CREATE FUNCTION entries() RETURNS text LANGUAGE sql AS $$
    WITH taken AS (DELETE FROM ledger RETURNING entry) SELECT string_agg(entry, ' ' ORDER BY entry) FROM taken
$$;
CREATE FUNCTION fence(release_at_end boolean DEFAULT false) RETURNS boolean LANGUAGE sql AS $$
    SELECT tenure.fence('k', tenure.acquire_or_renew('k', 'a', '1h'), release_at_end)
$$;

BEGIN;
SELECT populate() AS token \gset
ROLLBACK;
SELECT is((holders('k'), tenure.key_get('k'), tenure.accept_consume('k'))::text, '(a,1,"{1,2}")',
    'a rollback undoes no call');
SELECT is(outcome($$SELECT tenure.acquire('e', 'a', '1h') / 0$$), '22012 after a change',
    'nor does a later error in the statement');

SELECT ok(tenure.fence('k', :token), 'fence returns true');
SELECT refuses(format($$SELECT tenure.fence('k', %s)$$, wrong), '55T01', format('token %s fails it', wrong))
FROM unnest(ARRAY[0, -1, :token - 1, :token + 1, :token + (1::bigint << 53)]) AS wrong;
SELECT refuses(format($$SELECT tenure.fence('free', %s)$$, :token), '55T01', 'and so does a free key');
SELECT refuses($$SELECT tenure.fence('k', 1, true)$$, '55T01', 'a failed fence with release_at_end');
SELECT is(holders('k'), 'a', 'releases nothing');

-- What a fenced transaction may do to its own lease

BEGIN;
SELECT fence(), tenure.renew('k', 'a', '2h'), tenure.transfer('k', 'a', 'a', '2h'), fence() \gset
INSERT INTO ledger VALUES ('renewed');
COMMIT;
SELECT is((entries(), holders('k'))::text, '(renewed,a)', 'a renewal keeps the fence, and a commit the lease');

BEGIN;
SELECT fence(), tenure.transfer('k', 'a', 'b', '1h') \gset
INSERT INTO ledger VALUES ('transferred');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '55T01', 'a transfer before COMMIT fails it');
SELECT is((entries(), holders('k'))::text, '(,b)', 'the writes are undone, and the transfer is not');
SELECT tenure.release('k', 'b') \gset

BEGIN;
SELECT fence(), tenure.fence('e', token) AS second FROM tenure.inspect('e') \gset
CALL expire_lease('e', 'a');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '55T01', 'one lost lease of two fails the commit');
SELECT ok(tenure.release('k', 'a'), 'and leaves the other unpinned');

BEGIN;
SELECT fence(), tenure.reset() \gset
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '55T01', 'a reset fails the fence');

BEGIN;
SELECT fence(), tenure.release('k', 'a') AS released \gset
INSERT INTO ledger VALUES ('released');
COMMIT;
SELECT is((:'released'::boolean, entries(), holders('k'))::text, '(t,released,)', 'its own release does not');

BEGIN;
SELECT fence(), tenure.release('k', 'a'), tenure.acquire('k', 'a', '1h') AS again \gset
COMMIT;
SELECT is((SELECT array_agg(token) FROM tenure.inspect('k')), ARRAY[:again], 'it can take the key again, and keeps it');

BEGIN;
INSERT INTO ledger VALUES ('loop');
SELECT count(*) AS rounds FROM generate_series(1, 12000)
WHERE tenure.release('k', 'a') AND tenure.acquire('k', 'a', '1h') IS NOT NULL \gset
COMMIT;
SELECT is((:rounds, entries(), holders('k'))::text, '(12000,loop,a)', 'any number of times');

BEGIN;
SELECT fence(), tenure.release('k', 'a', hold_at_least => '1h'), tenure.acquire('k', 'a', '1h') IS NULL AS kept \gset
COMMIT;
SELECT ok(:'kept' AND tenure.acquire('k', 'b', '1h') IS NULL, 'hold_at_least applies during and after it');
SELECT tenure.force_release('k') \gset

-- release_at_end

BEGIN;
SELECT fence(true), fence(false) AS again, holders('k') AS during \gset
COMMIT;
SELECT is((:'during', holders('k'))::text, '(a,)', 'release_at_end releases at a commit');

BEGIN;
SELECT fence(true) \gset
ROLLBACK;
SELECT is(holders('k'), NULL, 'and at a rollback');

BEGIN;
SELECT fence(true), tenure.force_release('k'), tenure.acquire('k', 'a', '1h') \gset
ROLLBACK;
SELECT is(holders('k'), 'a', 'but only the grant that was fenced');

-- Savepoints

BEGIN;
SAVEPOINT s;
SELECT fence() \gset
ROLLBACK TO s;
CALL expire_lease('k', 'a');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '00000', 'rolling back to a savepoint drops a fence');

BEGIN;
SELECT fence() \gset
SAVEPOINT s;
SELECT fence() \gset
ROLLBACK TO s;
CALL expire_lease('k', 'a');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '55T01', 'but not one made before it too');

BEGIN;
SAVEPOINT s;
SELECT fence() \gset
RELEASE s;
SAVEPOINT t;
ROLLBACK TO t;
CALL expire_lease('k', 'a');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '55T01', 'nor one in a released savepoint');

BEGIN;
SAVEPOINT s;
SAVEPOINT t;
SELECT fence() \gset
RELEASE t;
ROLLBACK TO s;
CALL expire_lease('k', 'a');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '00000', 'unless the savepoint around that is rolled back');

BEGIN;
SAVEPOINT s;
SELECT fence() \gset
ROLLBACK TO s;
SELECT fence() \gset
CALL expire_lease('k', 'a');
:try
COMMIT; :done
SELECT is(:'SQLSTATE'::text, '55T01', 'a dropped fence can be made again');

BEGIN;
SAVEPOINT s;
SELECT fence(true) \gset
ROLLBACK TO s;
SELECT holders('k') AS during \gset
COMMIT;
SELECT is((:'during', holders('k'))::text, '(a,)', 'release_at_end outlasts the savepoint');

DO $$
BEGIN
    PERFORM fence();
    RAISE division_by_zero;
EXCEPTION WHEN division_by_zero THEN
    CALL expire_lease('k', 'a');
    INSERT INTO ledger VALUES ('handled');
END
$$;
SELECT is(entries(), 'handled', 'an exception handler drops the fences of its block');

:try
DO $$
BEGIN
    PERFORM fence();
    INSERT INTO ledger VALUES ('first');
    COMMIT;
    PERFORM fence();
    INSERT INTO ledger VALUES ('second');
    CALL expire_lease('k', 'a');
    COMMIT;
END
$$; :done
SELECT is((:'SQLSTATE', entries())::text, '(55T01,first)', 'each COMMIT in a procedure checks its own fences');

-- Deferred triggers run before the check.
CREATE FUNCTION lose_lease() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CALL expire_lease('k', 'a');
    RETURN NULL;
END
$$;
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON ledger INITIALLY DEFERRED
FOR EACH ROW WHEN (new.entry = 'late') EXECUTE FUNCTION lose_lease();
:try
INSERT INTO ledger SELECT 'late' WHERE fence(); :done
SELECT is((:'SQLSTATE', entries())::text, '(55T01,)', 'a lease lost in a deferred trigger fails the commit');

SELECT * FROM finish();
