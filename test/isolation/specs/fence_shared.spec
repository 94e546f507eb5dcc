# The fence of a shared lease depends on its own grant, and on no other holder's.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire_shared('shared', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
}

teardown
{
	DROP TABLE term, ledger;
	DO $$BEGIN PERFORM tenure.force_release('shared'); END$$;
}

session holder
setup { BEGIN; }
step fence { INSERT INTO ledger SELECT 'a' FROM term WHERE tenure.fence('shared', token); }
step commit { COMMIT; }

session other
step join { SELECT tenure.acquire_shared('shared', 'b', '1h') > token AS joined FROM term; }
step leave { SELECT tenure.release('shared', 'b'); }
step expire { DO $$BEGIN PERFORM tenure.renew('shared', 'a', '1ms'), pg_sleep(0.002); END$$; }
step take { SELECT tenure.acquire('shared', 'c', '1h') > token AS taken FROM term; }
teardown
{
	SELECT (SELECT string_agg(owner, ' ') FROM tenure.inspect('shared')) AS holder,
		(SELECT count(*) FROM ledger) AS writes;
}

permutation fence join commit
permutation join fence leave take commit
permutation join fence expire take commit
permutation join fence expire leave take commit
