# Every order of a fenced write, its commit, the deadline and a takeover. The write stays only if
# the commit comes before the deadline, and the rival never waits.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire('expiry', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
}

teardown
{
	DROP TABLE term, ledger;
	DO $$BEGIN PERFORM tenure.force_release('expiry'); END$$;
}

session holder
setup { BEGIN; }
step fence { INSERT INTO ledger SELECT 'a' FROM term WHERE tenure.fence('expiry', token); }
step commit { COMMIT; }

session clock
step expire { DO $$BEGIN PERFORM tenure.renew('expiry', 'a', '1ms'), pg_sleep(0.002); END$$; }

session rival
step take { SELECT tenure.acquire('expiry', 'b', '1h') > token AS taken FROM term; }
teardown
{
	SELECT (SELECT string_agg(owner, ' ') FROM tenure.inspect('expiry')) AS holder,
		(SELECT count(*) FROM ledger) AS writes;
}
