# COMMIT checks the fences that no rollback to a savepoint has dropped.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire('savepoint', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
	CREATE PROCEDURE take_over() LANGUAGE sql AS $$
		SELECT tenure.renew('savepoint', 'a', '1ms'), pg_sleep(0.002);
		SELECT tenure.acquire('savepoint', 'b', '1h');
	$$;
}

teardown
{
	DROP TABLE term, ledger;
	DROP PROCEDURE take_over;
	DO $$BEGIN PERFORM tenure.force_release('savepoint'); END$$;
}

session holder
setup { BEGIN; INSERT INTO ledger VALUES ('unfenced'); }
step save { SAVEPOINT s; }
step fence { INSERT INTO ledger SELECT 'a' FROM term WHERE tenure.fence('savepoint', token); }
step undo { ROLLBACK TO s; }
step keep { RELEASE s; }
step commit { COMMIT; }

session rival
step takeover { CALL take_over(); }
teardown
{
	SELECT (SELECT string_agg(owner, ' ') FROM tenure.inspect('savepoint')) AS holder,
		(SELECT count(*) FROM ledger) AS writes;
}

# The fence is dropped with its write, so the rest commits.
permutation takeover save fence undo commit
permutation save takeover fence undo commit
permutation save fence takeover undo commit
permutation save fence undo takeover commit

# The fence stands, so nothing commits.
permutation fence save takeover undo commit
permutation fence save fence undo takeover commit
permutation save fence takeover keep commit
permutation save fence keep takeover commit
permutation save fence undo fence takeover commit

# The takeover comes too late.
permutation save fence keep commit takeover
